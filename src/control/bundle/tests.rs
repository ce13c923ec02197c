use indicatif::ProgressBar;

use super::listing::{Content, Damage, Listing};
use super::samples::{gzip, oci, saved, tar, write, zstd};
use super::walk;
use super::wanted::Wanted;
use crate::plan::supply::{File, Supply};

fn list(files: &[(impl AsRef<str>, Vec<u8>)], hashes_layers: bool) -> Listing {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| write(folder.path(), name.as_ref(), bytes));
    std::os::unix::fs::symlink(".", folder.path().join("loop")).unwrap();
    nix::unistd::mkfifo(&folder.path().join("pipe"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    let progress = ProgressBar::hidden();
    progress.set_length(0);
    let listing =
        walk::list(&[(folder.path().to_owned(), "b".into())], &Wanted::of(&[], true, hashes_layers), &progress);
    assert_eq!(Some(progress.position()), progress.length());
    listing
}

fn whole(listing: &Listing) -> Vec<String> {
    let mut found = Vec::new();
    for image in &listing.images {
        let platforms = image.platforms.iter().filter(|platform| platform.is_whole());
        found.extend(platforms.map(|it| format!("{} {}", image.names[0], it.architecture.as_ref().unwrap())));
    }
    found
}

type Pack = fn(&[u8]) -> Vec<u8>;

fn packings() -> [Pack; 6] {
    [
        |bytes| bytes.to_vec(),
        gzip,
        zstd,
        // pigz and pzstd write several members or frames, and the latter some that hold no data.
        |bytes| [gzip(&bytes[..700]), gzip(&bytes[700..])].concat(),
        |bytes| [b"\x50\x2a\x4d\x18\x01\0\0\0x".to_vec(), zstd(&bytes[..700]), zstd(&bytes[700..])].concat(),
        |bytes| gzip(&tar(&[("container-images/app.tar", bytes.to_vec())])),
    ]
}

#[test]
fn each_format_is_read_however_it_is_packed() {
    for files in [saved("app:1", "arm64"), oci("app:1", &["arm64"])] {
        let mut listings = Vec::from(packings().map(|pack| list(&[("app.tar", pack(&tar(&files)))], true)));
        listings.push(list(&files, true));
        listings.push(list(&Vec::from_iter(files.iter().map(|(name, it)| (format!("a/b/{name}"), it.clone()))), false));
        for listing in listings {
            assert_eq!((whole(&listing), listing.faults.len()), (vec!["app:1 arm64".into()], 0), "{listing:?}");
        }
    }
}

#[test]
fn an_archive_that_is_cut_anywhere_has_one_fault_and_no_whole_image() {
    for files in [saved("app:1", "amd64"), oci("app:1", &["amd64"])] {
        for pack in packings() {
            let bytes = pack(&tar(&files));
            for length in (1..bytes.len() - 2048).step_by(1536).chain([512, bytes.len() / 2]) {
                let listing = list(&[("images.tar", bytes[..length].to_vec())], false);
                assert!(whole(&listing).is_empty(), "at {length}: {listing:?}");
                let [fault] = &listing.faults[..] else { panic!("at {length}: {listing:?}") };
                assert!(matches!(fault.damage, Damage::Torn(_)) && fault.holds == Content::Images, "{fault:?}");
                assert_eq!(fault.path, "b/images.tar");
            }
        }
    }
}

#[test]
fn a_compressed_archive_is_read_to_its_checksum() {
    for (pack, from_end) in [(gzip as Pack, 6), (zstd, 2)] {
        let mut bytes = pack(&tar(&saved("app:1", "amd64")));
        let position = bytes.len() - from_end;
        bytes[position] ^= 1;
        let listing = list(&[("app.bin", bytes)], false);
        assert!(matches!(&listing.faults[..], [fault] if fault.holds == Content::Images), "{listing:?}");
    }
}

#[test]
fn a_layer_that_is_absent_is_seen_and_one_that_is_damaged_when_it_is_hashed() {
    for mut files in [saved("app:1", "amd64"), oci("app:1", &["amd64"])] {
        assert_eq!(list(&[("a.tar", tar(&files[1..]))], false).images[0].platforms[0].missing.len(), 1);
        files[0].1[2000] ^= 1;
        let damaged = |hashes| list(&[("a.tar", tar(&files))], hashes).images[0].platforms[0].damaged.len();
        assert_eq!((damaged(false), damaged(true)), (0, 1));
    }
}

#[test]
fn a_layer_may_be_a_link_to_another() {
    let mut files = saved("app:1", "amd64");
    let path = std::mem::replace(&mut files[0].0, "first/layer.tar".into());
    let mut archive = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(tar::EntryType::Symlink);
    header.set_size(0);
    archive.append_link(&mut header, path, "../first/layer.tar").unwrap();
    let bytes = [&archive.get_ref()[..], &tar(&files)].concat();
    assert_eq!(whole(&list(&[("a.tar", bytes)], true)), ["app:1 amd64"]);
}

#[test]
fn what_is_no_archive_or_has_no_end_is_refused() {
    let nested = (0..6).fold(tar(&saved("app:1", "amd64")), |inner, _| tar(&[("inner.tar", inner)]));
    let long_name = gzip(&tar(&[("n".repeat(2 << 20), Vec::new())]));
    for (name, bytes, words) in [
        ("page.tar.gz", b"<html>404</html>".to_vec(), "no archive"),
        ("deep.tar", nested, "more than 4 archives"),
        ("long.tgz", long_name, "over 1 MiB"),
        ("all.zip", b"PK".to_vec(), "no other archive"),
        ("a.rpm", b"<html>".to_vec(), "no rpm"),
        ("bad.tar", tar(&[("oci-layout", b"{}".to_vec()), ("index.json", b"{".to_vec())]), "index.json is malformed"),
    ] {
        let listing = list(&[(name, bytes)], false);
        assert!(listing.faults.len() == 1 && format!("{:?}", listing.faults).contains(words), "{listing:?}");
    }
    assert!(list(&[("site/manifest.json", br#"{"name": "a page"}"#.to_vec())], false).faults.is_empty());
}

#[test]
fn a_disc_image_is_as_long_as_it_says() {
    let mut iso = vec![0; 20 * 2048];
    iso[32768..32774].copy_from_slice(b"\x01CD001");
    (iso[32768 + 80], iso[32768 + 129]) = (20, 8);
    assert!(list(&[("a.iso", iso.clone())], false).faults.is_empty());
    assert_eq!(list(&[("a.iso", iso[..19 * 2048].to_vec())], false).faults.len(), 1);
}

#[test]
fn a_download_in_json_is_no_part_of_an_image() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "audit.json", b"{}");
    write(folder.path(), "more.tar", tar(&[("audit.json", b"{}".to_vec())]));
    let file = File { url: "http://files.example/audit.json".into(), ..File::default() };
    let wanted = Wanted::of(&[&Supply { files: vec![file], ..Supply::default() }], true, false);
    let listing = walk::list(&[(folder.path().to_owned(), "b".into())], &wanted, &ProgressBar::hidden());
    let paths = Vec::from_iter(listing.files.iter().map(|file| file.path.as_str()));
    assert_eq!(paths, ["b/audit.json", "b/more.tar/audit.json"]);
}
