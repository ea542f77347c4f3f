"""The sample project that `demo` opens."""
