"""Compiles the Python package's extensions. The program and the C++ library are built with CMake."""

import re
import sysconfig
from glob import glob
from pathlib import Path

from setuptools import Extension, setup

stable_abi = not sysconfig.get_config_var("Py_GIL_DISABLED")


def extension(name: str, sources: list[str], headers: str, include: str, libraries: list[str]) -> Extension:
    return Extension(f"seine.{name}", sources, depends=sorted(glob(headers, recursive=True)),
                     include_dirs=[include], libraries=libraries, py_limited_api=stable_abi,
                     extra_compile_args=["-std=c++20", "-O2", "-g0", "-fvisibility=hidden"])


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
    options={"build": {"build_base": "build-python"},
             "bdist_wheel": {"py_limited_api": "cp310"} if stable_abi else {}},
)
