"""What every layer needs: errors, arrays, text, names, atomic files and workers."""
