"""Compiles the Python package's extensions. The program and the C++ library are built with CMake."""

import re
import sysconfig
from copy import copy
from glob import glob
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

stable_abi = not sysconfig.get_config_var("Py_GIL_DISABLED")


def extension(name: str, sources: list[str], headers: str, include: str, libraries: list[str]) -> Extension:
    return Extension(f"seine.{name}", sources, depends=sorted(glob(headers, recursive=True)),
                     include_dirs=[include], libraries=libraries, py_limited_api=stable_abi,
                     extra_compile_args=["-std=c++20", "-O2", "-g0", "-fvisibility=hidden", "-pthread"],
                     extra_link_args=["-pthread"])


class UnityBuild(build_ext):
    """Most of a source's compile time goes to library headers, so an extension is compiled as one unit."""

    def build_extension(self, ext: Extension) -> None:
        unit = Path(self.build_temp) / f"{ext.name}.cpp"
        unit.parent.mkdir(parents=True, exist_ok=True)
        unit.write_text("".join(f'#include "{source}"\n' for source in ext.sources))
        whole = copy(ext)
        whole.sources, whole.include_dirs = [str(unit)], [*ext.include_dirs, "."]
        super().build_extension(whole)


url_sources = [f"frontier/url/{name}.cpp"
               for name in ["canonical", "host_parser", "line_key", "plain_url", "url_view"]]

setup(
    version=re.findall(r"project\(\w+ VERSION (\S+)", Path("filters/CMakeLists.txt").read_text())[0],
    ext_modules=[
        extension("_filters", ["filters/python/module.cpp", *sorted(glob("filters/src/*.cpp"))],
                  "filters/**/*.hpp", "filters/include", []),
        extension("_urls", ["filters/python/urls_module.cpp", *url_sources],
                  "frontier/url/*.hpp", ".", ["icuuc"]),
    ],
    cmdclass={"build_ext": UnityBuild},
    options={"build": {"build_base": "build-python"},
             "bdist_wheel": {"py_limited_api": "cp310"} if stable_abi else {}},
)
