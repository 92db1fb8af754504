"""Compiles the Python package's one extension. The program and the C++ library are built with CMake."""

import re
import sysconfig
from glob import glob
from pathlib import Path

from setuptools import Extension, setup

stable_abi = not sysconfig.get_config_var("Py_GIL_DISABLED")

setup(
    version=re.findall(r"project\(\w+ VERSION (\S+)", Path("filters/CMakeLists.txt").read_text())[0],
    ext_modules=[Extension(
        "seine._filters",
        sources=["filters/python/module.cpp", *sorted(glob("filters/src/*.cpp"))],
        depends=sorted(glob("filters/**/*.hpp", recursive=True)),
        include_dirs=["filters/include"],
        extra_compile_args=["-std=c++20", "-O2", "-g0", "-fvisibility=hidden"],
        py_limited_api=stable_abi,
    )],
    options={"build": {"build_base": "build-python"},
             "bdist_wheel": {"py_limited_api": "cp310"} if stable_abi else {}},
)
