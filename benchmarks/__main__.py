from pkgutil import iter_modules

from cyclopts import App

import benchmarks

app = App(name="python -m benchmarks", help=benchmarks.__doc__, version_flags=[])
for module in iter_modules(benchmarks.__path__):
    if not module.name.startswith("_"):
        app.command(f"benchmarks.{module.name}:run", name=module.name)
app()
