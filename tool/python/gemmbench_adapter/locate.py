"""Run by python3 itself, however old, with the CUDA version of gemmbench as in CUDART_VERSION."""

import sys

# Python has put the working folder first, where a user's file may have the name of any module.
sys.path = [folder for folder in sys.path if folder]

import glob  # noqa: E402
import os  # noqa: E402
import sysconfig  # noqa: E402


def shared_library() -> str:
    """A Python that is linked statically often has one too, and does not say so."""
    name = "libpython" + str(sysconfig.get_config_var("LDVERSION")) + ".so"
    built_for = sysconfig.get_config_var("LIBDIR") or "/usr/lib"
    folders = [
        os.path.join(sys.base_prefix, "lib"),
        built_for,
        os.path.join(built_for, sysconfig.get_config_var("MULTIARCH") or ""),
    ]
    paths = [os.path.join(folder, name + ending) for folder in folders for ending in (".1.0", "")]
    return next(filter(os.path.exists, paths), "")


def library_path(major: int, minor: int) -> str:
    """An LD_LIBRARY_PATH that prefers pip's CUDA, if that is newer and not preferred yet."""
    now = os.environ.get("LD_LIBRARY_PATH", "")
    for site in map(glob.escape, sys.path):
        for record in glob.glob(f"{site}/nvidia_cuda_runtime*-{major}.*.dist-info"):
            if int(record.rsplit("-", 2)[1].split(".")[1]) <= minor:
                return ""
            found = [
                path
                for name in ("cudart", "cublas", "nvrtc")
                for path in glob.glob(f"{site}/nvidia/*/lib/lib{name}.so.{major}")
            ]
            folders = ":".join(sorted(set(map(os.path.dirname, found))))
            return "" if now.startswith(folders) else ":".join(filter(None, (folders, now)))
    return ""


if __name__ == "__main__":
    version = int(sys.argv[1])
    fields = {
        "minor": str(sys.version_info[1]),
        "program": sys.executable,
        "library": shared_library(),
        "library_path": library_path(version // 1000, version % 1000 // 10),
    }
    sys.stdout.buffer.write(os.fsencode("".join(f"\0{n}={value}" for n, value in fields.items())))
