"""Real yum and apt repositories, of empty packages."""

import tempfile
from pathlib import Path

from shell import shell


def add_rpm(repo: Path, name: str, requires: str = "", version: str = "1", release: str = "1") -> None:
    """Add a package to the yum repository in this folder, which need not exist."""
    with tempfile.TemporaryDirectory() as work:
        needs = f"Requires: {requires}\n" if requires else ""
        Path(work, "spec").write_text(
            f"Name: {name}\nVersion: {version}\nRelease: {release}\nSummary: x\nLicense: MIT\nBuildArch: noarch\n"
            f"{needs}%description\nx\n%files\n"
        )
        repo.mkdir(parents=True, exist_ok=True)
        build = f"rpmbuild -bb -D '_topdir {work}' -D '_rpmdir {repo}' {work}/spec; createrepo_c -q {repo}"
        shell(build, env={"HOME": work})


def add_deb(repo: Path, name: str, depends: str = "", version: str = "1") -> None:
    """Add a package to suite `stable`, component `main`. The repository's public key is its KEY.gpg."""
    with tempfile.TemporaryDirectory() as work:
        needs = f"Depends: {depends}\n" if depends else ""
        Path(work, "package/DEBIAN").mkdir(parents=True)
        Path(work, "package/DEBIAN/control").write_text(
            f"Package: {name}\nVersion: {version}\nArchitecture: all\nMaintainer: lab\n{needs}Description: x\n"
        )
        shell(f"""
            architecture=$(dpkg --print-architecture)
            mkdir -p {repo}/pool {repo}/dists/stable/main/binary-$architecture
            cd {repo}
            export GNUPGHOME={repo}/.gnupg
            if [ ! -e KEY.gpg ]; then
                mkdir -m 700 .gnupg
                gpg -q --batch --passphrase '' --quick-generate-key lab ed25519 sign
                gpg --export lab >KEY.gpg
            fi
            dpkg-deb -Znone --build {work}/package pool
            apt-ftparchive packages pool >dists/stable/main/binary-$architecture/Packages
            cd dists/stable
            rm -f Release InRelease
            field=APT::FTPArchive::Release
            apt-ftparchive -o $field::Suite=stable -o $field::Components=main -o $field::Architectures=$architecture \\
                release . >{work}/Release
            mv {work}/Release .
            gpg -q --clearsign -o InRelease Release
            gpgconf --kill gpg-agent
            rm -f $GNUPGHOME/S.*
        """)
