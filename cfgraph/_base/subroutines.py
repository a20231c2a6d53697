"""Taking a loop through LLVM once, however deeply its functions are nested.

Numba takes each function all the way to machine code, with a wrapper for Python, and then does
most of that again inside each caller. It also compiles one more copy for each constant argument.
Here a subroutine stops at LLVM's intermediate form, and is optimised with the loop that calls it.

This leans on ``numba.core``, which numba does not promise to keep as it is. If numba stops calling
the private method below, it compiles in its usual way.
"""

from typing import Any

from numba import types
from numba.core import codegen, compiler, registry


class _Unfinished(codegen.JITCodeLibrary):
    """The code of a function that is run only as a part of others."""

    def _optimize_final_module(self) -> None:
        """Have numba set the callers' copy aside, and leave this one with nothing to emit."""
        self._finalized = True
        self._get_module_for_linking()  # type: ignore[no-untyped-call]
        for function in self.get_defined_functions():  # type: ignore[no-untyped-call]
            function.linkage = "available_externally"


class _Pipeline(compiler.Compiler):
    def define_pipelines(self) -> Any:
        state = self.state
        state.library = _Unfinished(state.targetctx.codegen(), state.func_id.func_qualname)
        return super().define_pipelines()  # type: ignore[no-untyped-call]


class Subroutine(registry.CPUDispatcher):
    """A function for compiled callers. Called from Python, it runs as Python."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        options = {"nopython": True, "no_cpython_wrapper": True, **options}
        super().__init__(function, targetoptions=options, pipeline_class=_Pipeline)  # type: ignore[no-untyped-call]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.py_func(*args, **kwargs)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)  # type: ignore[no-untyped-call]
