use serde_json::json;

use super::*;
use crate::facts::runtime::Unit;
use crate::plan::NodePlan;

fn cut(mut readings: Readings) -> Readings {
    apply(&mut readings, &NodePlan::sample("n", &["worker"], json!({})).settings, "baseurl=http://m/$added/");
    readings
}

fn of_file(path: &str, text: &str) -> String {
    cut(Readings::as_root().with_file(path, text)).required_file(path).unwrap().to_owned()
}

#[test]
fn a_secret_goes_from_every_file_and_what_is_read_stays() {
    for (path, text, stays) in [
        (
            "/etc/fstab",
            "//nas/b /b cifs pass=SECRET 0 0\n/swapfile none swap sw 0 0 # SECRET",
            "\n/swapfile none swap sw 0 0\n",
        ),
        ("/etc/rc.local", "mysql -pSECRET\nswapon -a && login SECRET", "swapon -a"),
        ("/etc/hosts", "10.0.0.1 db # root/SECRET", "10.0.0.1 db"),
        ("/etc/resolv.conf", "; SECRET\nnameserver 10.0.0.2 ;SECRET", "nameserver 10.0.0.2"),
        ("/etc/os-release", "ID=rocky\nLICENCE=SECRET", "ID=rocky"),
        ("/etc/sysctl.d/a.conf", "net.ipv4.tcp_fastopen_key = SECRET\nnet.ipv4.ip_forward = 0", "ip_forward = 0"),
        ("/etc/modprobe.d/a.conf", "options x key=SECRET\ninstall sctp /bin/true SECRET", "install sctp /bin/true"),
        ("/proc/cmdline", "ro rd.iscsi.password=SECRET selinux=0", "selinux=0"),
        ("/proc/self/mountinfo", "1 0 0:1 / /b rw - fuse u:SECRET@nas:/b ro,secret=SECRET", "- fuse nas:/b ro"),
        (
            "/etc/yum.repos.d/a.repo",
            "# SECRET\n[a]\nname=SECRET\nbaseurl=http://u:SECRET@m/?k=SECRET\nSECRET\ns3=\n SECRET",
            "***@m/?k=",
        ),
        ("/etc/apt/sources.list", "deb http://u:SECRET@m/ a main # SECRET\nSECRET", "deb http://***@m/ a main"),
        (
            "/etc/default/docker",
            "PW=SECRET\nOPTS='--bip=10.1.0.1/24 --label k=SECRET -xSECRET SECRET'",
            "--bip=10.1.0.1/24",
        ),
        (
            "/etc/docker/daemon.json",
            r#"{"log-opts": {"t": "SECRET", "max-size": "1m"}, "http-proxy": "u:SECRET@p"}"#,
            "1m",
        ),
        ("/etc/docker/daemon.json", "{\n// SECRET\n\"a\": SECRET, \"b\": \"SECRET\n}", "//\n\"a\": x"),
        (
            "/c/hosts.toml",
            "[host.a.header]\nX = [\n'SECRET', \"\"\"SEC\nRET\"\"\"] # SECRET\nca = 'kept'",
            "ca = 'kept'",
        ),
        (
            "/etc/systemd/system/docker.service",
            "[Service]\nExecStart=/bin/sh -c 'TOKEN=SECRET exec /usr/bin/dockerd $OPTIONS'",
            "/bin/sh -c ***",
        ),
        ("/etc/anything", "SECRET", "#"),
    ] {
        let kept = of_file(path, text);
        assert!(!kept.contains("SEC") && kept.contains(stays), "{path}: {kept}");
    }
}

#[test]
fn a_firewall_comment_goes_whole() {
    for (rule, kept) in [
        (r#"-A INPUT --comment "key \"SECRET\"" -j DROP"#, r#"-A INPUT --comment "***" -j DROP"#),
        (r#"drop comment "a SECRET\""#, r#"drop comment "***""#),
    ] {
        assert_eq!(output::firewall_rules(rule), kept);
    }
}

#[test]
fn broken_json_and_toml_stay_broken_at_the_same_line() {
    for text in [
        "{\n\"a\": \"C:\\path\"\n}",
        "{\n\"a\": \"b\",\n}",
        "{\n\"a\": 'b'}",
        "{\"a\": \"b\"}\n# c",
        "{\"a\": [\"b\", 1]}",
    ] {
        let line = |text: &str| serde_json::from_str::<serde_json::Value>(text).err().map(|error| error.line());
        assert_eq!(line(&of_file("/etc/docker/daemon.json", text)), line(text), "{text}");
    }
    for text in ["a = b", "a = 'b\nc = 1", "a.b = \"c\"\n[d.'e']\nf = { g = [1, 'h'] }"] {
        assert_eq!(
            of_file("/a.toml", text).parse::<toml::Table>().is_ok(),
            text.parse::<toml::Table>().is_ok(),
            "{text}"
        );
    }
}

#[test]
fn a_unit_starts_its_daemon_as_before() {
    let text = "[Service]\nEnvironment=ROOT=/data \"KEY=SECRET\" \"MORE=--debug --log-opt a=SECRET\"\nExecStartPre=/bin/x SECRET\n\
        ExecStart=/usr/bin/dockerd \\\n --data-root=${ROOT} --log-opt ${KEY} $MORE\n";
    let paths = || runtime::unit::paths("docker");
    let empty = paths()
        .fold(Readings::as_root(), |it, path| it.without_file(&path).with_listing(&format!("{path}.d/*.conf"), &[]));
    let readings = cut(empty.with_file(&paths().next().unwrap(), text));
    let command = Unit::read(&readings, "docker").unwrap().unwrap().command(&readings).unwrap();
    assert_eq!(command.join(" "), "/usr/bin/dockerd --data-root=/data --log-opt *** --debug --log-opt a=***");
}

#[test]
fn each_variable_of_a_read_flag_is_in_use_but_a_login() {
    let text = "[Service]\nExecStart=/usr/bin/dockerd --debug --data-root=${BASE}/${NAME} --log-opt $TOKEN -s \\\n $DRIVER \
        --registry-mirror=https://me:${PASSWORD}@${HUB} $MORE\n";
    let readings = Readings::as_root().with_file("/etc/systemd/system/docker.service", text);
    let mut names = Vec::from_iter(service::variables_in_use(&readings));
    names.sort();
    assert_eq!(names, ["BASE", "DRIVER", "HUB", "NAME"]);
}

#[test]
fn only_the_yum_variables_in_use_keep_their_values() {
    let key = "repo:variables:/etc/dnf/vars";
    let readings = Readings::as_root()
        .with_file("/etc/yum.repos.d/a.repo", "[a]\nbaseurl=http://$who@$host/$token/\n")
        .with(key, 0, "who=u:SECRET\nhost=mirror\ntoken=SECRET\nother=SECRET\nadded=el\n");
    assert_eq!(cut(readings).output(key), Ok("who=***\nhost=mirror\ntoken=***\nother=***\nadded=el\n"));
}

#[test]
fn a_nul_costs_a_repository_file_no_other_line() {
    assert_eq!(yum_file("# \0\n[a]\nenabled=1\n\0\0"), "#\n[a]\nenabled=1\n***\n");
    let wide: String = "#\n#SECRET: x\npassword=SECRET".chars().flat_map(|letter| [letter, '\0']).collect();
    assert_eq!(yum_file(&wide), "#\n***\n***=\n");
    assert_eq!(yum_file(&format!("\u{fffd}\u{fffd}{wide}")), "\u{fffd}\u{fffd}");
}

#[test]
fn a_further_address_may_start_with_a_variable_or_be_a_path() {
    let text = "[a]\nbaseurl=http://m/\n  $mirror/os ${spare}/os\n  /mnt/dvd\n";
    assert_eq!(yum_file(text), text);
    assert_eq!(yum_file("[a]\npassword=\n $SECRET\n"), "[a]\npassword=\n ***\n");
}
