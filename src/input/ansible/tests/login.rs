use std::time::Duration;

use crate::access::Login;
use crate::input::ansible::{AnsibleConfig, Inventory, Request, login};
use crate::input::{AccessFlags, LoginDefaults};
use crate::transport::{Client, Target};
use crate::util::secret::Secret;

fn resolve(hosts: &str, config: &str, flags: &AccessFlags) -> Result<Login, String> {
    let folder = tempfile::tempdir().unwrap();
    let (hosts_file, config_file) = (folder.path().join("hosts.ini"), folder.path().join("ansible.cfg"));
    std::fs::write(&hosts_file, hosts).unwrap();
    std::fs::write(&config_file, format!("[ssh_connection]\nssh_args = -F /dev/null\n{config}")).unwrap();
    let config = AnsibleConfig::read(&config_file).unwrap();
    let inventory = Inventory::load(&Request { sources: &[hosts_file], ..Request::default() }, &config).unwrap();
    login::resolve(
        "n1",
        &inventory,
        &LoginDefaults { jump_host: Some("bastion".into()), pipelining: true },
        flags,
        &Default::default(),
    )
}

fn login(hosts: &str) -> Login {
    resolve(hosts, "", &AccessFlags::default()).unwrap()
}

fn target(login: &Login) -> Target {
    Client::new(false, None).target(&login.destination)
}

#[test]
fn the_old_name_of_a_variable_wins_at_any_level() {
    let login = login(
        "n1 ansible_host=a ansible_user=new ansible_port=1 ansible_password=new-secret\n\
         [all:vars]\nansible_ssh_host=b\nansible_ssh_user=old\nansible_ssh_port='2'\nansible_ssh_pass=918273645",
    );
    assert_eq!((login.address(), login.port, target(&login).user.as_str()), ("b", Some(2), "old"));
    assert_eq!(login.destination.password.as_ref().map(Secret::expose), Some("918273645"));
}

#[test]
fn variables_beat_flags_which_beat_the_config() {
    let config = "[defaults]\nremote_user = config\ntimeout = 30\n";
    let flags = AccessFlags { user: Some("flag".into()), timeout: Some(4), ..AccessFlags::default() };
    for (hosts, flags, user, seconds) in [
        ("n1", &AccessFlags::default(), "config", 30),
        ("n1", &flags, "flag", 4),
        ("n1 ansible_user=variable ansible_ssh_timeout=7 ansible_ssh_common_args='-l late'", &flags, "variable", 7),
    ] {
        let login = resolve(hosts, config, flags).unwrap();
        assert_eq!((target(&login).user.as_str(), login.destination.timeout), (user, Duration::from_secs(seconds)));
    }
}

#[test]
fn a_host_named_bastion_is_the_jump_host_unless_the_inventory_has_its_own_arguments() {
    let hosts = "n1\n[bastion]\nbastion ansible_host=fd00::1 ansible_user=me\n";
    assert_eq!(target(&login(hosts)).via.as_deref(), Some("fd00::1"));
    assert_eq!(target(&login(&format!("{hosts}[all:vars]\nansible_ssh_common_args=-C"))).via, None);
    assert_eq!(target(&login("n1\n[bastion]\n")).via, None);
}

#[test]
fn become_is_on_unless_the_variable_says_no() {
    let config = "[privilege_escalation]\nbecome = False\n";
    assert!(resolve("n1", config, &AccessFlags::default()).unwrap().escalation.is_on);
    assert!(!login("n1 ansible_become=no").escalation.is_on);
}

#[test]
fn the_installers_pipelining_holds_unless_the_user_says_otherwise() {
    let pipelines = |hosts, config| resolve(hosts, config, &AccessFlags::default()).unwrap().escalation.pipelining;
    assert!(pipelines("n1", ""));
    assert!(!pipelines("n1", "pipelining = False\n"));
    assert!(!pipelines("n1 ansible_pipelining=no", ""));
}

#[test]
fn unusable_settings_are_named() {
    for (variables, named) in [
        ("ansible_port=ssh", "ansible_port is \"ssh\""),
        ("ansible_port=70000", "65535"),
        ("ansible_connection=winrm", "winrm"),
        ("ansible_become_method=pbrun", "pbrun"),
        ("ansible_user='{{ nobody_set_this }}'", "ansible_user"),
        ("ansible_host=-oProxyCommand=x", "not a host name"),
        ("ansible_host='$(id)'", "not a host name"),
        ("ansible_become_user=-s", "not a user name"),
        ("ansible_password=1,2", "ansible_password is a list"),
        ("ansible_ssh_extra_args=\"-o 'x\"", "ansible_ssh_extra_args: a quote"),
    ] {
        let problem = resolve(&format!("n1 {variables}"), "", &AccessFlags::default()).err().unwrap_or_default();
        assert!(problem.contains(named), "{variables}: {problem}");
    }
}
