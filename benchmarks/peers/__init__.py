"""The same work done with other libraries, each of which is imported only when it is run."""
