"""The source gates for Python. Reads `[[path, text], ...]` as JSON, and prints the findings."""

import ast
import json
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase

# The one file that may call `subprocess.run`, on a list: it starts a scanner inside its box.
STARTER = "pkgbuild/scanner/adapter/command_adapter.py"
FORBIDDEN = {
    "H1: `{}` can start a process or run text": """
        subprocess multiprocessing pty ctypes cffi posix _posixsubprocess runpy webbrowser
        os.system os.popen os.exec[lv]* os.spawn* os.posix_spawn* os.fork* asyncio
        concurrent.futures.ProcessPoolExecutor builtins.eval builtins.exec
    """,
    "H2: `{}` reaches the network": """
        socket _socket socketserver ssl http urllib.request ftplib smtplib imaplib poplib xmlrpc
        requests httpx urllib3 aiohttp
    """,
    "E2: `{}` is a client for git or a forge": "git pygit2 dulwich github github3 ghapi gitlab",
}
IMPORTERS = {"importlib.import_module", "importlib.__import__", "builtins.__import__"}
SQL_METHODS = {"execute", "executemany", "executescript"}


def literal(arguments: list[ast.expr], index: int) -> str | None:
    match arguments[index:]:
        case [ast.Constant(value=str(text)), *_]:
            return text
    return None


class Module:
    def __init__(self, tree: ast.Module) -> None:
        self.nodes = list(ast.walk(tree))
        self.aliases: dict[str, set[str]] = {}
        self.starred = {"builtins"}
        self.imported: list[tuple[int, str]] = []
        for node in self.nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                self.note_import(node)
        for node in self.nodes:
            if isinstance(node, ast.Assign):
                for target in node.targets:
                    self.aliases.setdefault(ast.unparse(target), set()).update(
                        self.meanings(node.value)
                    )

    def note_import(self, node: ast.Import | ast.ImportFrom) -> None:
        origin = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for name in node.names:
            self.imported.append((node.lineno, origin + name.name))
            if name.name == "*":
                self.starred.add(origin.removesuffix("."))
            elif name.asname or origin:
                self.aliases.setdefault(name.asname or name.name, set()).add(origin + name.name)
            else:
                top = name.name.partition(".")[0]
                self.aliases.setdefault(top, set()).add(top)

    def meanings(self, node: ast.expr) -> set[str]:
        """Every dotted name that the expression may stand for."""
        known = self.aliases.get(ast.unparse(node), set())
        match node:
            case ast.Name(id=name):
                return known | {f"{module}.{name}" for module in self.starred}
            case ast.Attribute(value=owner, attr=name):
                return known | {f"{it}.{name}" for it in self.meanings(owner)}
            case ast.Call(func=function, args=arguments):
                called = self.meanings(function)
                if called & IMPORTERS and (module := literal(arguments, 0)):
                    return {module}
                if "builtins.getattr" in called and (attribute := literal(arguments, 1)):
                    return {f"{it}.{attribute}" for it in self.meanings(arguments[0])}
        return set()

    def faults(self, *, may_run: bool) -> Iterator[tuple[int, str]]:
        named = list(self.imported)
        # The probe loads modules only to see which libraries they bring, and drops them.
        dropped = {node.value for node in self.nodes if isinstance(node, ast.Expr)}
        for node in self.nodes:
            if isinstance(node, ast.expr):
                named += [(node.lineno, name) for name in self.meanings(node)]
            if isinstance(node, ast.Call) and literal(node.args, 0) is None:
                if self.meanings(node.func) & IMPORTERS and node not in dropped:
                    yield node.lineno, "gates: cannot follow an import of a computed name"
                if isinstance(node.func, ast.Attribute) and node.func.attr in SQL_METHODS:
                    yield node.lineno, "H5: give a literal statement, and values as parameters"
            if isinstance(node, ast.keyword) and may_run and node.arg in ("shell", None):
                yield node.lineno, "H1: a scanner is started without a shell"
        for line, name in named:
            if may_run and name in ("subprocess", "subprocess.run"):
                continue
            for fault, patterns in FORBIDDEN.items():
                for pattern in patterns.split():
                    if fnmatchcase(f"{name}.", f"{pattern}.*"):
                        yield line, fault.format(pattern)


if __name__ == "__main__":
    findings = [
        f"{path}:{line}: {fault}"
        for path, text in json.load(sys.stdin)
        for line, fault in sorted(
            set(Module(ast.parse(text, path)).faults(may_run=path == STARTER))
        )
    ]
    print(json.dumps(findings))
