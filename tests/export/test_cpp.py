import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from exports import as_function, probes, python_scores, snippet, toy_model
from sklearn.linear_model import LogisticRegression
from studies import gaussians
from zoo import ZOO, events_for, zoo_model

import rootcv
from rootcv.bdt.forest import MAX_LEAVES, Forest
from rootcv.data.provenance import Recipe
from rootcv.model.score_map import ScoreMap
from rootcv.model.scorer import Part

STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror"]
LOOP = """
#include <cstdio>
int main() {
  float x[3];
  long long id;
  while (std::fread(x, 4, 3, stdin) && std::fread(&id, 8, 1, stdin)) {
    const double score = scored(x[0], x[1], x[2], id);
    std::fwrite(&score, 8, 1, stdout);
  }
}
"""


@pytest.fixture
def build(tmp_path):
    if not shutil.which("g++"):
        pytest.skip("needs g++")

    def compile_(*sources, flags=("-std=c++11",)):
        names = [f"unit{i}.cpp" for i in range(len(sources))]
        for name, source in zip(names, sources, strict=True):
            (tmp_path / name).write_text(source)
        command = ["g++", *STRICT, *flags, *names, "-o", "program"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr

    return compile_


def compiled_scores(build, header, X, ids, **flags):
    assert build(as_function("scored", snippet(header, "In an event loop")) + LOOP, **flags) == ""
    events = np.rec.fromarrays([X, ids], dtype=[("x", "3f4"), ("id", "i8")]).tobytes()
    done = subprocess.run([header.parent / "program"], input=events, capture_output=True)
    assert done.returncode == 0, done.stderr
    return np.frombuffer(done.stdout)


@pytest.mark.parametrize(
    ("kind", "flags"),
    [
        ("grad", ["-std=c++11", "-fsanitize=address,undefined", "-fno-sanitize-recover"]),
        ("grad", ["-std=c++20", "-O3", "-ffast-math"]),
        ("ada", ["-std=c++17", "-O2"]),
        ("stratified", ["-std=c++11", "-O2", "-ffast-math"]),
    ],
)
def test_the_snippet_in_the_header_gives_pythons_scores(kind, flags, build, tmp_path):
    model = toy_model(kind)
    header = model.to_cpp(tmp_path / "my-model.v2.h", assume_new=kind == "stratified")
    X, ids = probes(model)
    found = compiled_scores(build, header, X, ids, flags=flags)
    np.testing.assert_allclose(found, python_scores(model, X, ids), rtol=0, atol=1e-12)


def loop_over(name, model):
    """C++ that scores the events in the file `name`, as the top of its header says to."""
    is_hashed, has_id = model.recipe.hashed_id, model.folds.kind == "by_event"
    inputs = [f"x[{i}]" for i in range(len(model.columns))]
    if model.recipe.categories:
        inputs[-1] = f"int({inputs[-1]})"
    inputs += ["id.parts[0]", "id.parts[1]"] if is_hashed else ["id.number"] * has_id
    return f"""{{
      std::ifstream in("{name}.in", std::ios::binary);
      std::ofstream out("{name}.out", std::ios::binary);
      float x[{len(model.columns)}];
      union {{ long long number; float parts[2]; }} id;
      while (in.read((char*)x, sizeof x).read((char*)&id, 8)) {{
        const auto score = rootcv_{name}::score({", ".join(inputs)});
        out.write((const char*)&score, sizeof score);
      }}
    }}"""


@pytest.mark.parametrize(
    "flags",
    [["-std=c++11", "-D_GLIBCXX_ASSERTIONS"], ["-O2", "-ffast-math"]],
    ids=["checked", "fast-math"],
)
def test_the_header_gives_every_models_scores(flags, build, tmp_path):
    includes, loops, expected = "#include <fstream>\n", "", {}
    for name, model in zip(ZOO, map(zoo_model, ZOO), strict=True):
        X, ids, expected[name] = events_for(model)
        ids = np.zeros(len(X), np.int64) if ids is None else ids
        np.c_[X, ids.reshape(len(X), -1).view(np.float32)].tofile(tmp_path / f"{name}.in")
        model.to_cpp(tmp_path / f"{name}.h", assume_new=True)
        includes += f'#include "{name}.h"\n'
        loops += loop_over(name, model)
    assert build(f"{includes}int main() {{ {loops} }}", flags=flags) == ""
    subprocess.run([tmp_path / "program"], cwd=tmp_path, check=True)
    for name, scores in expected.items():
        found = np.fromfile(tmp_path / f"{name}.out").reshape(scores.shape)
        np.testing.assert_allclose(found, scores, rtol=1e-12, atol=1e-9, err_msg=name)


def test_an_id_with_a_run_is_taken_whole_or_by_its_last_part(build, tmp_path):
    zoo_model("mlp").to_cpp(tmp_path / "net.h")
    main = """
    #include "net.h"
    using namespace rootcv_net;
    template <class Function> double call(Function f) { return f(1, 2, 3, 8); }
    int main() {
      const float x[] = {1, 2, 3};
      const double right = score_of_fold(x, 2);
      return score(1, 2, 3, 7u, 8) != right || score_array(x, 7u, 8) != right ||
             score_array(x, 8) != right || call(score<long>) != right || fold_of(7, 8) != 2;
    }"""
    assert build(main) == ""
    subprocess.run([tmp_path / "program"], check=True)


def with_first_part(model, part):
    return replace(model, scorers=[replace(model.scorers[0], parts=(part,)), *model.scorers[1:]])


def test_a_map_that_rounding_would_upset_is_refused(tmp_path):
    cliff = ScoreMap(np.array([-1, 0.25, 0.25 + 1e-15, 1]), np.array([0, 0.4, 0.6, 1]))
    model = with_first_part(toy_model("ada"), Part(toy_model("ada").classifiers[0], (cliff,)))
    with pytest.raises(rootcv.RootCVError, match=r"steep.*Model\.apply"):
        model.to_cpp(tmp_path / "bdt.h")


def test_the_largest_tree_and_a_lone_leaf_fit_the_nodes(build, tmp_path):
    rng, n = np.random.default_rng(0), MAX_LEAVES - 1
    # Leaf 1 is split last, which puts its children as far away as can be.
    leaf = np.r_[0, [rng.choice([0, s]) if s > 1 else 0 for s in range(1, 40)]]
    leaf = np.r_[leaf, rng.integers(2, np.arange(40, n - 1)), 1].astype(np.int32)
    cut, value = rng.normal(size=n).astype("f4"), rng.normal(size=n + 2).astype("f4")
    value[0] = -0.0
    variable = rng.integers(0, 3, n, np.int32)
    forest = Forest(
        n_variables=3,
        link="tanh",
        norm=1.0,
        n_splits=np.array([0, n], np.int32),
        leaf=leaf,
        variable=variable,
        cut=cut,
        value=value,
    )
    model = with_first_part(toy_model("grad"), Part(rootcv.BDT().with_forest(forest)))
    X, ids = rng.normal(size=(3000, 3)).astype("f4"), np.arange(3000)
    found = compiled_scores(build, model.to_cpp(tmp_path / "big.h"), X, ids)
    np.testing.assert_allclose(found, model.predict(X, ids), rtol=0, atol=1e-12)


def test_names_stay_text(build, tmp_path):
    names = ["x\n#error line", "*/ ??/", "η\\"]
    recipe = Recipe(tuple(names), "id\\", {"a\nb": "{{ 1/0 }}\\"})
    model = replace(toy_model("ada"), name='"\n#error name\\', variables=names, recipe=recipe)
    model.to_cpp(tmp_path / "class.h")
    main = "int main() { return rootcv_class::score(1, 2, 3, 4u) > 1; }"
    assert build(f'#include "class.h"\n#include "class.h"\n{main}') == ""


def test_models_with_one_file_name_stay_apart_in_one_program(build, tmp_path):
    units, expected = [], []
    for kind in ("ada", "grad"):
        (tmp_path / kind).mkdir()
        toy_model(kind).to_cpp(tmp_path / kind / "bdt.h")
        call = "rootcv_bdt::score(1, 2, 3, 18446744073709551614ull)"
        units.append(f'#include "{kind}/bdt.h"\ndouble {kind}() {{ return {call}; }}')
        expected += [*toy_model(kind).predict([[1, 2, 3]], [2**64 - 2])]
    main = 'double ada(), grad(); int main() { std::printf("%.17g %.17g", ada(), grad()); }'
    assert build(*units, f"#include <cstdio>\n{main}") == ""
    printed = subprocess.check_output([tmp_path / "program"], text=True)
    assert list(map(float, printed.split())) == pytest.approx(expected, abs=1e-12)


def test_a_float_event_id_does_not_compile(build, tmp_path):
    toy_model("ada").to_cpp(tmp_path / "bdt.h")
    errors = build('#include "bdt.h"\nint main() { rootcv_bdt::score(1, 2, 3, 4.f); }')
    assert "must be an integer" in errors


@pytest.mark.parametrize("export", ["to_cpp", "to_tmva", "to_onnx"])
def test_what_cannot_be_exported_is_refused(export, tmp_path):
    if export == "to_onnx":
        pytest.importorskip("onnx")
    with pytest.raises(rootcv.RootCVError, match=r"stratified.*assume_new=True"):
        getattr(toy_model("stratified"), export)(tmp_path / "out")
    other = rootcv.cross_validate(LogisticRegression(), gaussians(), folds=2).model
    with pytest.raises(rootcv.RootCVError, match=r"LogisticRegression.*Model\.apply"):
        getattr(other, export)(tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_only_a_rerun_replaces_a_header(tmp_path):
    path = tmp_path / "bdt.h"
    path.write_text("// mine")
    with pytest.raises(rootcv.RootCVError, match="overwrite=True"):
        toy_model("ada").to_cpp(path)
    assert path.read_text() == "// mine"
    toy_model("ada").to_cpp(path, overwrite=True)
    toy_model("grad").to_cpp(path)
    assert 'The model "grad"' in path.read_text()
