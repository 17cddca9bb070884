"""A crash as a customer sends it: in an archive, with its binaries in packages or an image."""

import gzip
import hashlib
import io
import json
import os
import random
import shutil
import subprocess
import tarfile

import pytest

from harness import corewise, crash_program, crashed_thread, need, report, rules_of

FILES = {
    "app.c": """#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int weigh(int *parcel);
int main(int argc, char **argv) {
    if (argc > 1) { dprintf(2, "FATAL: the belt has %s\\n", argv[1]); abort(); }
    return weigh(0) + 1;
}
""",
    "scale.c": "int weigh(int *parcel) {\n    return *parcel;\n}\n",
}
BUILD = """$CC -g -shared -fPIC -o libscale.so scale.c
$CC -g -o app app.c -L. -lscale -Wl,-rpath,'$ORIGIN'
for file in app libscale.so; do objcopy --only-keep-debug $file $file.debug; strip $file; done
mkdir installed"""
RUN = "cp app libscale.so installed; installed/app {}; rm -r installed"
BINARIES = ["app", "libscale.so"]
DEBUG_FILES = ["app.debug", "libscale.so.debug"]


def crashed(argument=""):
    return crash_program(FILES, BUILD, RUN.format(argument), name="shipped")


def content(name, argument=""):
    return (crashed(argument) / name).read_bytes()


def installed(name):
    """Where the process had it, as a path inside a root."""
    recorded = next(
        module["path"] for module in report(crashed() / "core")["modules"] if module["name"] == name
    )
    return recorded.lstrip("/")


def tar_of(members):
    """Bytes make a file, and text a symbolic link."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as tar:
        for name, value in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(value, str):
                info.type, info.linkname, value = tarfile.SYMTYPE, value, b""
            info.size = len(value)
            tar.addfile(info, io.BytesIO(value))
    return out.getvalue()


def written(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def ticket_members(argument=""):
    return {
        "case/dumps/core.77": content("core", argument),
        **{f"case/bin/{name}": content(name, argument) for name in BINARIES},
        **{f"case/symbols/{name}": content(name, argument) for name in DEBUG_FILES},
        "case/README": b"It fell over again.\n",
    }


def places(analysis):
    return [
        (frame.get("function"), frame.get("line"))
        for frame in crashed_thread(analysis)["frames"][:2]
    ]


def has_library(analysis):
    return "file" in next(
        module for module in analysis["modules"] if module["name"] == "libscale.so"
    )


def check(analysis):
    assert rules_of(analysis)[0] == "memory.null-dereference"
    assert places(analysis) == [("weigh", 2), ("main", 7)]
    assert not analysis.get("warnings")


def shell(command, folder):
    subprocess.run(["sh", "-ec", command], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def unpacked(tmp_path):
    for name, data in ticket_members().items():
        written(tmp_path / name, data)
    return tmp_path


@pytest.fixture
def lone_core(tmp_path):
    return written(tmp_path / "alone/core", content("core"))


@pytest.mark.parametrize(
    "tool, command",
    [
        ("tar", "tar -cf sent case"),
        ("gzip", "tar -czf sent case"),
        ("xz", "tar -cJf sent case"),
        ("bzip2", "tar -cjf sent case"),
        ("zstd", "tar --zstd -cf sent case"),
        ("lz4", "tar -c case | lz4 >sent"),
        ("xz", "tar --lzma -cf sent case"),
        ("zip", "zip -qr - case >sent"),
        ("zip", "zip -qr - case | cat >sent"),
        ("tar", "fallocate -d case/dumps/core.77; tar -cSf sent case"),
        ("tar", "fallocate -d case/dumps/core.77; tar --posix -czSf sent case"),
        ("tar", "tar -czf sent case/symbols case/bin case/dumps"),
        ("zstd", "zstd -q --rm case/dumps/*; tar -cf sent ./case"),
        ("zip", "tar -czf inner.tgz case; zip -q - inner.tgz >sent"),
        ("zip", "cd case; tar -czf b.tar.gz bin symbols; zip -qr - dumps b.tar.gz >../sent"),
    ],
)
def test_ticket_gets_its_report(unpacked, tool, command):
    need(tool)
    shell(f"({command}); rm -r case", unpacked)
    analysis = report(unpacked / "sent")
    check(analysis)
    assert (
        analysis["input"]["path"].startswith(f"{unpacked}/sent!")
        and "dumps/core.77" in analysis["input"]["path"]
    )
    if "lzma" not in command:
        check(report("-", input=(unpacked / "sent").read_bytes()))


def test_members_are_named_after_the_archive(tmp_path):
    path = written(
        tmp_path / "t.tar",
        tar_of({name: content(name) for name in ["core", *BINARIES, *DEBUG_FILES]}),
    )
    analysis = report(path)
    check(analysis)
    assert analysis["input"]["path"] == f"{path}!core"
    assert f"{path}!app" in [module.get("file") for module in analysis["modules"]]


def test_core_packed_with_bzip2(unpacked):
    need("bzip2")
    shell(
        "head -c 100000 case/dumps/core.77 | bzip2 >core.bz2; "
        "tail -c +100001 case/dumps/core.77 | bzip2 >>core.bz2",
        unpacked,
    )
    check(report(unpacked / "core.bz2", "--search", unpacked / "case"))


def test_split_debug_information(tmp_path):
    folder = crash_program(
        {"app.c": "int main(void) {\n    int *tray = 0;\n    return *tray;\n}\n"},
        "$CC -g -gsplit-dwarf -c app.c; $CC -o app app.o; mv app.dwo moved",
    )
    members = {
        "core": (folder / "core").read_bytes(),
        "app": (folder / "app").read_bytes(),
        "obj/app.dwo": (folder / "moved").read_bytes(),
    }
    assert "`tray` is NULL" in corewise(written(tmp_path / "t.tar", tar_of(members))).stdout


@pytest.mark.parametrize(
    "logs, is_paired",
    [
        (["case/dumps/core.77.log"], True),
        (["case/var/server.log"], True),
        (["case/app.log.gz", "case/+cron.log"], True),
        (["case/one.log", "case/+two.log"], False),
        (["case/notes.md"], False),
    ],
)
def test_log_is_paired_with_its_core(tmp_path, logs, is_paired):
    line = b"FATAL: the belt has jammed\n"
    members = {
        **ticket_members("jammed"),
        **{
            name: b"all is well\n"
            if "+" in name
            else gzip.compress(line)
            if name.endswith("gz")
            else line
            for name in logs
        },
    }
    analysis = report(written(tmp_path / "t.tar", tar_of(members)), "--show-data")
    assert (analysis["facts"].get("log.text") == line.decode()) == is_paired


def test_several_crashes_get_buckets(tmp_path):
    members = {
        **ticket_members(),
        "case/dumps/core.78": content("core"),
        **{f"other/{name}": content(name, "jammed") for name in ["core", *BINARIES, *DEBUG_FILES]},
    }
    path = written(tmp_path / "night/t.tgz", gzip.compress(tar_of(members)))
    for arguments in ([path], ["bucket", path], ["bucket", path.parent]):
        batch = report(*arguments)
        assert [[core["path"] for core in bucket["cores"]] for bucket in batch["buckets"]] == [
            [f"{path}!case/dumps/core.77", f"{path}!case/dumps/core.78"],
            [f"{path}!other/core"],
        ]
        assert (
            "weigh" in batch["buckets"][0]["signature"]
            and f"{path}!case/README" in batch["skipped_files"]
        )
    assert "holds several crashes" in corewise("print", path, "argc", status=2).stderr


def test_backtrace_of_the_same_crash_does_not_make_it_two(tmp_path):
    text = (
        "Program received signal SIGSEGV, Segmentation fault.\n"
        "#0  0x0000555555555100 in {} (parcel=0x0) at scale.c:2\n"
        "#1  0x0000555555555200 in main () at app.c:7\n"
    )
    check(
        report(
            written(
                tmp_path / "same.tar",
                tar_of({**ticket_members(), "bt.txt": text.format("weigh").encode()}),
            )
        )
    )
    assert (
        len(
            report(
                written(
                    tmp_path / "two.tar",
                    tar_of({**ticket_members(), "bt.txt": text.format("stamp").encode()}),
                )
            )["buckets"]
        )
        == 2
    )
    assert crashed_thread(
        report(written(tmp_path / "text.tar", tar_of({"bt.txt": text.format("stamp").encode()})))
    )


def test_debug_files_of_one_archive_do_not_depend_on_the_one_before(tmp_path):
    written(
        tmp_path / "a.tar",
        tar_of({name: data for name, data in ticket_members().items() if "symbols" not in name}),
    )
    written(tmp_path / "b.tar", tar_of(ticket_members()))
    lines = corewise("bucket", tmp_path, "-j1", "--format", "jsonl").stdout.splitlines()
    assert [places(json.loads(line))[0] for line in lines] == [("weigh", None), ("weigh", 2)]


@pytest.mark.parametrize(
    "member, words",
    [
        ({"core.5": b""}, "is empty"),
        ({"core": "/var/crash/core"}, "is a link"),
        ({"more.7z": b"7z\xbc\xaf\x27\x1c" + bytes(40)}, "7-Zip"),
    ],
)
def test_gate_does_not_pass_a_member_that_may_be_a_crash(tmp_path, member, words):
    written(tmp_path / "t.tar", tar_of(member))
    assert words in corewise("bucket", tmp_path, status=3).stderr


def test_archive_of_no_crash(tmp_path):
    path = written(tmp_path / "src.tar", tar_of({"app": content("app"), "a.c": b"int a;\n"}))
    assert "holds no crash" in corewise(path, status=3).stderr
    corewise("bucket", tmp_path, "--fail-on", "any")


def test_other_commands_take_an_archive(tmp_path):
    path = written(tmp_path / "t.tar", tar_of(ticket_members()))
    assert "0x0" in corewise("print", path, "parcel").stdout
    assert "corewise collect" in corewise("gdb", path, "--print", status=2).stderr
    corewise("collect", path, "-o", tmp_path / "out")
    check(report(tmp_path / "out/core"))


def make_deb(folder, name, files, packing):
    for path, data in files.items():
        written(folder / "tree" / path, data)
    written(
        folder / "tree/DEBIAN/control",
        b"Package: shop\nVersion: 1\nArchitecture: all\nMaintainer: corewise\n"
        b"Description: a test\n",
    )
    shell(f"dpkg-deb -Z{packing} -b tree {name}; rm -r tree", folder)


def make_rpm(folder, name, files, packing):
    for path, data in files.items():
        written(folder / "tree" / path, data)
    written(
        folder / "spec",
        "Name: shop\nVersion: 1\nRelease: 1\nSummary: a test\nLicense: MIT\nAutoReqProv: no\n"
        "%description\n"
        f"%install\ncp -r {folder}/tree/* %{{buildroot}}\n%files\n/usr\n".encode(),
    )
    shell(
        f"rpmbuild -bb -D '_topdir {folder}/top' -D '_tmppath {folder}' -D '__os_install_post "
        "%nil' -D '_build_id_links none' "
        f"-D 'debug_package %nil' -D '_binary_payload {packing}' spec; mv top/RPMS/*/* {name}; "
        "rm -r top tree spec",
        folder,
    )


@pytest.mark.parametrize(
    "tool, make, packing, names",
    [
        ("dpkg-deb", make_deb, "xz", ["shop.deb", "shop-dbgsym.ddeb"]),
        ("dpkg-deb", make_deb, "zstd", ["shop.deb", "shop-dbg.deb"]),
        ("dpkg-deb", make_deb, "none", ["shop.deb", "shop-dbg.deb"]),
        ("rpmbuild", make_rpm, "w9.gzdio", ["shop.rpm", "shop-debuginfo.rpm"]),
        ("rpmbuild", make_rpm, "w3.zstdio", ["shop.rpm", "shop-debuginfo.rpm"]),
    ],
)
def test_search_looks_inside_packages(tmp_path, lone_core, tool, make, packing, names):
    need(tool)
    release = tmp_path / "release"
    bulk = {"usr/share/bulk": random.Random(1).randbytes(1100000)}
    make(
        release,
        names[0],
        {**bulk, **{f"usr/bin/{name}": content(name) for name in BINARIES}},
        packing,
    )
    make(
        release,
        names[1],
        {f"usr/lib/debug/{number}.debug": content(name) for number, name in enumerate(DEBUG_FILES)},
        packing,
    )
    env = {"XDG_CACHE_HOME": tmp_path}
    for _ in range(2):
        check(report(lone_core, "--search", release, env=env))
        assert list(tmp_path.glob("corewise/packages-*"))
    check(report(lone_core, "--search", release / names[0], "--search", release / names[1]))
    shutil.copy(lone_core, release)
    shell("tar -cf all.tar release; rm -r release", tmp_path)
    check(report(tmp_path / "all.tar"))


def image_of(layers, style):
    blobs = {}

    def blob(data, kind):
        digest = hashlib.sha256(data).hexdigest()
        blobs[f"blobs/sha256/{digest}"] = data
        return {
            "mediaType": f"application/vnd.oci.image.{kind}",
            "digest": f"sha256:{digest}",
            "size": len(data),
        }

    if style == "docker":
        named = {f"{9 - number}/layer.tar": tar_of(layer) for number, layer in enumerate(layers)}
        return {
            **dict(sorted(named.items())),
            "manifest.json": json.dumps([{"Layers": list(named)}]).encode(),
        }
    manifest = {
        "layers": [blob(gzip.compress(tar_of(layer)), "layer.v1.tar+gzip") for layer in layers]
    }
    index = {"manifests": [blob(json.dumps(manifest).encode(), "manifest.v1+json")]}
    return {
        **blobs,
        "index.json": json.dumps(index).encode(),
        "oci-layout": b'{"imageLayoutVersion": "1.0.0"}',
    }


@pytest.mark.parametrize("style", ["docker", "oci", "oci-folder"])
@pytest.mark.parametrize(
    "top, is_found",
    [
        (None, True),
        ("{folder}/.wh.libscale.so", False),
        ("{folder}/.wh..wh..opq", False),
        ("{folder}/.wh.other", True),
        ("{folder}/libscale.so", False),
    ],
)
def test_sysroot_takes_an_image(tmp_path, lone_core, style, top, is_found):
    library = installed("libscale.so")
    folder = os.path.dirname(library)
    layers = [
        {library: content("app"), installed("app"): content("app")},
        {library: "/opt/real.so", "opt/real.so": content("libscale.so")},
        {top.format(folder=folder): b""} if top else {},
    ]
    members = image_of(layers, style)
    if style == "oci-folder":
        for name, data in members.items():
            written(tmp_path / "image" / name, data)
    else:
        written(tmp_path / "image", tar_of(members))
    assert has_library(report(lone_core, "--sysroot", tmp_path / "image")) == is_found


@pytest.mark.parametrize("prefix", ["./", "rootfs/"])
def test_sysroot_takes_a_tar_of_a_root(tmp_path, lone_core, prefix):
    root = written(
        tmp_path / "root.tar",
        tar_of({prefix + installed(name): content(name) for name in BINARIES}),
    )
    assert has_library(report(lone_core, "--sysroot", root))


def test_image_without_one_of_its_layers_is_an_error(tmp_path, lone_core):
    members = image_of([{"a": b"1"}, {"b": b"2"}], "docker")
    del members["9/layer.tar"]
    assert (
        "layer 9/layer.tar is missing"
        in corewise(
            lone_core, "--sysroot", written(tmp_path / "i.tar", tar_of(members)), status=3
        ).stderr
    )


def test_no_member_leads_outside(tmp_path, lone_core):
    outside = written(tmp_path / "outside/libscale.so", content("libscale.so"))
    members = {
        "core": content("core"),
        "libscale.so": str(outside),
        "up": "..",
        "up/planted": b"x",
        "../planted": b"x",
        f"{tmp_path}/planted": b"x",
        installed("libscale.so"): "../" * 30 + str(outside),
    }
    path = written(tmp_path / "in/t.tar", tar_of(members))
    (tmp_path / "tmp").mkdir()
    for arguments in ([path], [lone_core, "--sysroot", path], [lone_core, "--search", path]):
        assert not has_library(
            report(*arguments, env={"TMPDIR": tmp_path / "tmp"}, cwd=path.parent)
        )
    assert not list(tmp_path.rglob("planted")) and not list((tmp_path / "tmp").iterdir())


@pytest.mark.parametrize(
    "tool, command, words",
    [
        ("tar", "tar -cf whole case; head -c 30000 whole >sent.tar", "cut short"),
        ("gzip", "tar -czf whole case; head -c -9 whole >sent.tar", "cut short"),
        (
            "gzip",
            "tar -czf whole case; (head -c -8 whole; printf 12345678) >sent.tar",
            "fails its checksum",
        ),
        ("zip", "zip -qr -P secret - case >sent.tar", "encrypted"),
        ("tar", r"printf '7z\274\257\047\034%040d' 0 >sent.tar", "7-Zip"),
    ],
)
def test_unreadable_archive_is_an_error_that_says_why(unpacked, lone_core, tool, command, words):
    need(tool)
    shell(f"{command}; mkdir in; mv sent.tar in", unpacked)
    path = unpacked / "in/sent.tar"
    for arguments in (
        [path],
        ["bucket", path.parent],
        [lone_core, "--search", path],
        [lone_core, "--sysroot", path],
    ):
        said = corewise(*arguments, status=3).stderr
        assert words in said and str(path) in said, arguments


def test_damaged_archive_in_a_search_folder_is_a_warning(tmp_path, lone_core):
    written(
        tmp_path / "release/shop.tar.gz",
        gzip.compress(tar_of({"bulk": random.Random(1).randbytes(99999)}))[:9999],
    )
    assert any(
        "cut short" in warning["message"]
        for warning in report(lone_core, "--search", tmp_path / "release")["warnings"]
    )


@pytest.mark.parametrize(
    "suffix, unpack", [(".tar.zst", "tar -xf"), (".tar.gz", "tar -xf"), (".zip", "unzip -q")]
)
def test_collect_writes_one_file(tmp_path, suffix, unpack):
    need(unpack.split()[0], "zstd")
    path = tmp_path / f"case 7{suffix}"
    assert (
        str(path)
        in corewise("collect", crashed() / "core", "--search", crashed(), "-o", path).stdout
    )
    assert list(tmp_path.iterdir()) == [path] and not path.stat().st_mode & 0o077
    check(report(path))
    shell(f"{unpack} '{path}'", tmp_path)
    assert (tmp_path / "case 7/core").read_bytes() == content("core")
    check(report(tmp_path / "case 7/core"))
    corewise("collect", crashed() / "core", "-o", path, status=2)


def repeated(tmp_path, piece, times):
    return written(
        tmp_path / "many.tar.gz", gzip.compress(piece) * times + gzip.compress(bytes(1024))
    )


def test_past_archive_members(tmp_path):
    path = repeated(tmp_path, tarfile.TarInfo("a").tobuf() * 10000, 101)
    assert "(LIMIT_ARCHIVE_MEMBERS)" in corewise(path, status=3).stderr


def test_past_archive_names_size(tmp_path):
    path = repeated(tmp_path, tarfile.TarInfo("a" * 500000).tobuf(tarfile.GNU_FORMAT), 600)
    assert "(LIMIT_ARCHIVE_NAMES_SIZE)" in corewise(path, status=3).stderr


def test_past_archive_depth(tmp_path):
    data = tar_of({"core": content("core")})
    for _ in range(5):
        data = tar_of({"inner.tar": data})
    assert "(LIMIT_ARCHIVE_DEPTH)" in corewise(written(tmp_path / "t.tar", data), status=3).stderr


def test_member_that_claims_too_much_is_refused_at_once(tmp_path):
    info = tarfile.TarInfo("core")
    info.size = 300 << 30
    assert (
        "(LIMIT_UNPACKED_SIZE)"
        in corewise(repeated(tmp_path, info.tobuf(tarfile.GNU_FORMAT), 1), status=3).stderr
    )


def test_changed_bytes_never_kill_a_worker(tmp_path):
    need("zip")
    written(tmp_path / "in/libscale.so", content("libscale.so"))
    written(
        tmp_path / "in/bt.txt", b"#0  0x1000 in weigh () at a.c:1\n#1  0x2000 in main () at a.c:2\n"
    )
    shell(
        "tar -cf a in; zip -qr - in >b; tar -czf in/c.tgz a; tar --posix -cf c in; mkdir out",
        tmp_path,
    )
    chance = random.Random(23)
    for number in range(300):
        data = bytearray((tmp_path / chance.choice("abc")).read_bytes())
        for _ in range(chance.randint(1, 6)):
            data[chance.choice([chance.randrange(1500), -chance.randrange(300)])] = (
                chance.randrange(256)
            )
        written(tmp_path / f"out/{number}.tar", data)
    batch = report("bucket", tmp_path / "out", status=3)
    assert batch["buckets"] and {error["code"] for error in batch["errors"]} <= {
        "damaged",
        "unsupported",
        "limit",
    }
