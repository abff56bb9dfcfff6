"""The numba decorators of this package, and their on-disk cache.

numba's own cache checks only the file that defines a kernel, aborts on a corrupt entry, and raises on import when no
directory is writable. Here an entry is keyed by the source of the kernel's module and of every module of the package
that it imports, directly or not. It carries a checksum, and a failure to read or write it only causes a recompilation.
"""

import ast
import hashlib
import os
import pickle
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import llvmlite
import numba
import numpy as np
from numba.core import caching, compiler, serialize, sigutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.misc.appdirs import AppDirs

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_MAX_ENTRY_AGE_SECONDS = 30 * 24 * 3600
_CODE_GENERATION_SETTINGS = ("OPT", "BOUNDSCHECK", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT")


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile a function that Python calls, and cache it on disk. `options` are those of `numba.njit`."""
    if function is None:
        return partial(kernel, **options)
    options["no_cfunc_wrapper"] = True
    dispatcher: Any = numba.njit(function, **options)
    if dispatcher is not function:  # NUMBA_DISABLE_JIT returns the function itself
        dispatcher._cache = _KernelCache(function)
        dispatcher.compile = partial(_compile_with_lock, dispatcher, dispatcher.compile)
    return dispatcher


def subroutine(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile a function that only kernels call. It is cached as part of them. `options` are those of `numba.njit`."""
    if function is None:
        return partial(subroutine, **options)
    if options.get("inline") == "always":  # a dispatcher is inlined before type inference, which compiles faster
        return numba.njit(function, **options)
    return numba.extending.register_jitable(**{"inline": "never"} | options)(function)


def _compile_with_lock(dispatcher: Any, compile_signature: Callable[[Any], Any], signature: Any) -> Any:
    """Hold a file lock on a cache miss, so that concurrent processes wait for one compilation and load its result."""
    cache = dispatcher._cache
    name = cache.get_entry_name(signature, dispatcher.targetctx.codegen())
    with global_compiler_lock, ExitStack() as stack:
        if cache.read_entry(name) is None and (directory := cache.find_writable_directory()):
            from filelock import FileLock  # slow to import, and not needed on a cache hit

            with suppress(OSError, NotImplementedError):
                stack.enter_context(FileLock(directory / f"{name}.lock"))
        return compile_signature(signature)


class _KernelCache(caching.NullCache):
    """One file for each kernel, signature, CPU and source version: a SHA-256 checksum, then the pickled kernel."""

    def __init__(self, function: Any) -> None:
        self._prefix = f"{function.__module__}.{function.__name__}"
        self._function_id = function.__qualname__, function.__code__.co_firstlineno
        self._source_hash = _hash_sources(function.__module__)
        self._directories = [
            Path(function.__code__.co_filename).parent / "__pycache__",
            Path(AppDirs("numba", appauthor=False).user_cache_dir) / "replication",
        ]
        if configured_directory := getattr(numba.config, "CACHE_DIR", ""):
            self._directories = [Path(configured_directory) / "replication"]
        if function.__closure__:
            raise TypeError(f"{self._prefix} is a closure, whose variables the cache key would omit")

    def get_entry_name(self, signature: Any, codegen: Any) -> str:
        argument_types, _ = sigutils.normalize_signature(signature)
        versions = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__
        settings = [getattr(numba.config, name) for name in _CODE_GENERATION_SETTINGS]
        key = self._function_id, self._source_hash, tuple(argument_types), codegen.magic_tuple(), versions, settings
        return f"{self._prefix}-{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}"

    def read_entry(self, name: str) -> bytes | None:
        """Return the payload of the first copy of the entry whose checksum matches."""
        for directory in self._directories:
            with suppress(OSError):
                content = (directory / f"{name}.kernel").read_bytes()
                checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
                if checksum == hashlib.sha256(payload).digest():
                    return payload
        return None

    def find_writable_directory(self) -> Path | None:
        for directory in self._directories:
            with suppress(OSError):
                directory.mkdir(parents=True, exist_ok=True)
                if os.access(directory, os.W_OK):
                    return directory
        return None

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        payload = self.read_entry(self.get_entry_name(sig, target_context.codegen()))
        if payload is None:
            return None
        rtsys.initialize(target_context)  # numba's cache calls `refresh`, which also imports the whole compiler
        return compiler.CompileResult._rebuild(target_context, *pickle.loads(payload))

    def save_overload(self, sig: Any, cres: Any) -> None:
        directory = self.find_writable_directory()
        if directory is None or cres.library.has_dynamic_globals:  # addresses are valid in this process only
            return
        name, payload = self.get_entry_name(sig, cres.codegen), serialize.dumps(cres._reduce())
        with suppress(OSError):
            temporary_path = directory / f"{name}.{uuid4().hex}"
            temporary_path.write_bytes(hashlib.sha256(payload).digest() + payload)
            temporary_path.replace(directory / f"{name}.kernel")
            for path in directory.glob(f"{self._prefix}-*"):
                if time.time() - path.stat().st_mtime > _MAX_ENTRY_AGE_SECONDS:
                    path.unlink()


class _ModuleSource(NamedTuple):
    spec: Any
    digest: str
    imports: frozenset[str]


_module_sources: dict[str, _ModuleSource] = {}


def _hash_sources(module_name: str) -> str:
    """Hash the source of a module and of its transitive module-level imports within its top-level package."""
    package, digests, pending = module_name.partition(".")[0], {}, {module_name}
    while pending:
        name = pending.pop()
        if name not in digests and name.partition(".")[0] == package and hasattr(sys.modules.get(name), "__file__"):
            source = _read_module_source(name)
            digests[name] = source.digest
            pending |= source.imports
    return hashlib.sha256(repr(sorted(digests.items())).encode()).hexdigest()


def _read_module_source(name: str) -> _ModuleSource:
    """Read a module once for each import or reload, so that a later edit cannot label the code in memory."""
    module: Any = sys.modules[name]
    if name not in _module_sources or _module_sources[name].spec is not module.__spec__:
        content = Path(module.__file__).read_bytes() if module.__file__ else b""
        imports = frozenset(_list_imports(ast.parse(content), module.__package__))
        _module_sources[name] = _ModuleSource(module.__spec__, hashlib.sha256(content).hexdigest(), imports)
    return _module_sources[name]


def _list_imports(tree: ast.Module, package: str) -> Iterator[str]:
    """Yield every name in a module-level import statement that may be a module."""
    for statement in tree.body:
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            parent = resolve_name("." * statement.level + (statement.module or ""), package)
            yield from (parent, *(f"{parent}.{alias.name}" for alias in statement.names))
