"""Each way to install Windrow, ending in the main job, outside the checkout."""

import re
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from user import CHECKOUT, TOOLS, User, compiler_cache

import windrow as wr

BUNDLED = ("libwindrow_wgpu.so", "libwindrow_hwy.so", "libwindrow_tbb.so")
# In pip's own folder for the source, so that the compiler's cache knows the paths.
PIP_INSTALL = ("install", "--no-cache-dir", "--config-settings=build-dir=build")


@pytest.fixture
def user():
    # The length of the folder's name stays the same, since a conda build's paths depend on it.
    with tempfile.TemporaryDirectory(prefix="windrow-") as folder:
        yield User(Path(folder))


@pytest.fixture
def plain_python(user):
    """The system's, which knows nothing of conda."""
    python = shutil.which("python3", path=user.environment["PATH"])
    prefix = user.run(python, "-c", "import sys; print(sys.base_prefix)").decode().strip()
    assert not Path(prefix, "conda-meta").exists(), "python3 on the PATH must not be conda's"
    return python


def check_that_it_is_whole(user, prefix):
    (site,) = prefix.glob("lib/python3.*/site-packages/windrow.libs/..")
    mapped = user.segment_with_python(prefix, VK_LOADER_DRIVERS_DISABLE="*")
    assert {str(site.resolve() / "windrow.libs" / name) for name in BUNDLED} <= mapped
    assert not [path for path in mapped if re.search("libtbb|libhwy|libwgpu", path)]
    for name in ("wgpu-native", "libhwy", "tbb", "nanobind"):
        assert list(site.glob(f"windrow-*.dist-info/licenses/{name}/LICENSE*")), name


def test_the_recipe_has_the_versions_of_the_environment():
    pinned = dict(re.findall(r"- ([\w-]+)=([\d.]*\d)", (CHECKOUT / "environment.yml").read_text()))
    recipe = re.findall(
        r"- ([\w-]+) ([\d.]+)\.\*", (CHECKOUT / "packaging/recipe.yaml").read_text()
    )
    assert len(recipe) > 5
    assert recipe == [(name, pinned[name]) for name, _ in recipe]


def test_make_build_leaves_the_package_importable(user):
    found = user.run(TOOLS / "python", "-c", "import windrow; print(windrow.__version__)")
    assert found.decode().strip() == wr.__version__


def test_cmake_install_then_find_package(user):
    user.run(TOOLS / "cmake", "--install", CHECKOUT / "build", "--prefix", "staged")
    prefix = (user.folder / "staged").rename(user.folder / "moved")
    user.segment_with_command(prefix)
    user.segment_with_installed_libraries(prefix)


@pytest.mark.slow
def test_fetch_content(user):
    user.skip_optimising()
    commit = user.run("git", "-C", CHECKOUT, "rev-parse", "HEAD").decode().strip()
    user.segment_with_cmake(
        f"-DWINDROW_URL=file://{CHECKOUT}",
        f"-DWINDROW_COMMIT={commit}",
        f"-DCMAKE_PREFIX_PATH={TOOLS.parent.resolve()}",
    )


@pytest.mark.slow
def test_pip_from_git_in_a_plain_environment(user, plain_python):
    prefix = user.virtual_environment(plain_python)
    user.run(prefix / "bin/pip", *PIP_INSTALL, f"git+file://{CHECKOUT}")
    check_that_it_is_whole(user, prefix)
    # The project's Vulkan loader and driver stand in for the system's.
    user.segment_with_python(prefix, "gpu", LD_LIBRARY_PATH=TOOLS.parent / "lib")


@pytest.mark.slow
def test_pip_from_an_sdist_that_is_unpacked_and_edited(user, plain_python):
    prefix = user.virtual_environment(plain_python)
    make = "import os, scikit_build_core.build as b; os.chdir('windrow'); b.build_sdist('..')"
    user.clone()
    user.run(sys.executable, "-c", make)
    (sdist,) = user.folder.glob("windrow-*.tar.gz")
    user.run("tar", "-xf", sdist)
    source = user.folder / sdist.name.removesuffix(".tar.gz")
    user.run(prefix / "bin/pip", *PIP_INSTALL, "--editable", source)
    shutil.rmtree(source / "build")
    check_that_it_is_whole(user, prefix)
    with (source / "python/windrow/__init__.py").open("a") as file:
        file.write("print('edited')")
    assert user.run(prefix / "bin/python", "-c", "import windrow") == b"edited\n"


@pytest.mark.slow
def test_pip_says_what_is_missing(user, plain_python):
    install = (user.virtual_environment(plain_python) / "bin/pip", "install", user.clone())
    for variables, words in (
        ({"CXX": "absent-g++"}, rb"Could not find.*absent-g"),
        ({"CXXFLAGS": "-U__GNUC__ -D__GNUC__=8"}, rb"GCC 8\S+ is too old"),
        ({"WINDROW_CONDA_CHANNEL": (user.folder / "absent").as_uri()}, rb"Could not fetch.*absent"),
    ):
        result = user.attempt(*install, **variables)
        assert result.returncode == 1
        assert re.search(words, result.stderr, re.DOTALL), result.stderr


@pytest.mark.slow
def test_pip_in_a_conda_environment_uses_its_libraries(user):
    # A virtual environment on top of the project's, which the test then leaves as it was.
    prefix = user.virtual_environment(sys.executable)
    # As deep as build/, so that ccache knows the files that `make build` compiled.
    install = ("install", "--config-settings=build-dir=.pip", CHECKOUT)
    launcher = compiler_cache(CHECKOUT)
    user.run(prefix / "bin/pip", *install, CXX="c++", CMAKE_CXX_COMPILER_LAUNCHER=launcher)
    shutil.rmtree(CHECKOUT / ".pip")
    mapped = user.segment_with_python(prefix, "gpu")
    assert str(TOOLS.parent.resolve() / "lib/libwgpu_native.so") in mapped


@pytest.mark.slow
def test_the_wheels_need_only_numpy_and_glibc_2_28(user):
    clone = user.clone()
    user.run("make", "-C", clone, "package")
    oldest = clone / ".wheel/oldest"
    sysroot = oldest / "x86_64-conda-linux-gnu/sysroot/lib64"
    gcc_8 = user.conda_environment("gcc-8", "libstdcxx-ng=8.5", "libgcc-ng=8.5") / "lib"
    newest = user.conda_environment("newest", "python=3.15=*_cp315")

    for name, python, numpy in (
        ("a", oldest / "bin/python", "numpy==1.26.0"),
        ("b", sys.executable, "numpy"),
        ("c", newest / "bin/python", "numpy"),
    ):
        prefix = user.virtual_environment(python, name)
        user.run(prefix / "bin/pip", "install", numpy)
        user.run(prefix / "bin/pip", "install", "--no-index", "-f", clone / "dist", "windrow")
        check_that_it_is_whole(user, prefix)

        # As on RHEL 8 and Debian 10. Python would otherwise bring its environment's C++ runtime.
        runtime = f"{gcc_8}/libstdc++.so.6:{gcc_8}/libgcc_s.so.1"
        loader = ("env", f"LD_PRELOAD={runtime}", sysroot / "ld-linux-x86-64.so.2")
        mapped = user.segment_with_python(prefix, loader=(*loader, "--library-path", sysroot))
        system = [path for path in mapped if re.search(r"/lib(c[-.]|stdc\+\+|gcc_s)", path)]
        assert {Path(path).parent for path in system} == {sysroot.resolve(), gcc_8}

    with_extras = ("--dry-run", "-f", clone / "dist", "windrow[dask,onnx,pdf]")
    user.run(user.folder / "a/bin/pip", "install", *with_extras)


@pytest.mark.slow
def test_the_conda_package(user):
    user.skip_optimising()
    clone = user.clone()
    user.run("make", "-C", clone, "conda-package")
    prefix = user.conda_environment("environment", "-c", clone / "dist/conda", "windrow")
    user.segment_with_command(prefix)
    user.segment_with_python(prefix)
    user.segment_with_installed_libraries(prefix)
