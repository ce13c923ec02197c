//! What the plan gets from an inventory.

use serde_json::{Map, Value as Json, json};

use super::{fixture, load, load_path};
use crate::input::ansible::{AnsibleConfig, Inventory, Request, toml_format};
use crate::input::text::Decoded;
use crate::input::{Input, truthy};
use crate::util::secret::redact;

fn get(inventory: &Inventory, host: &str, name: &str) -> Json {
    inventory.vars(host).get(name).unwrap().unwrap_or("(not set)".into())
}

/// The variable `x` of a host that has these variables, or the cause of the error.
fn render(vars: Json) -> Result<Option<Json>, String> {
    let (inventory, _folder) = load(&[("hosts.json", &json!({"all": {"hosts": {"h": vars}}}).to_string())], &[]);
    inventory.vars("h").get("x").map_err(|error| error.cause)
}

#[test]
fn templates_give_what_ansible_gave() {
    let inventory = load_path(fixture("templates.yml"), &[]).unwrap();
    let recorded = std::fs::read(fixture("templates.ansible.json")).unwrap();
    let recorded: Map<String, Json> = serde_json::from_slice(&recorded).unwrap();
    let vars = inventory.vars("m1.example.test");
    assert_eq!(recorded.len(), vars.names().iter().filter(|name| name.starts_with("t_")).count());
    let wrong = recorded.iter().filter_map(|(name, wanted)| {
        let got = vars.get(name);
        (got.clone().ok().flatten().as_ref() != wanted.get(0)).then(|| format!("{name}: {got:?}, not {wanted}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn each_host_gets_its_own_names_of_variables_from_a_costly_template() {
    let template = "{{ [query('varnames', '^own_'), range(200) | length] }}";
    let all = json!({"all": {"hosts": {"a": {"own_a": 1}, "b": {"own_b": 1}}, "vars": {"x": template}}});
    let (inventory, _folder) = load(&[("hosts.json", &all.to_string())], &[]);
    assert_eq!(get(&inventory, "a", "x"), json!([["own_a"], 200]));
    assert_eq!(get(&inventory, "b", "x"), json!([["own_b"], 200]));
}

#[test]
fn the_regex_test_is_anchored_as_its_match_type_says() {
    for (pattern, kind, holds) in [
        ("b", "search", true),
        ("b", "match", false),
        ("a", "match", true),
        ("a", "fullmatch", false),
        ("a|ab", "fullmatch", true),
    ] {
        let template = format!("{{{{ 'ab' is regex('{pattern}', match_type='{kind}') }}}}");
        assert_eq!(render(json!({"x": template})), Ok(Some(json!(holds))), "{pattern} {kind}");
    }
}

#[test]
fn address_filters_follow_their_documentation() {
    for (expression, wanted) in [
        ("'10.233.0.0/18' | ipaddr('net') | ipaddr(3) | ipaddr('address')", json!("10.233.0.3")),
        ("'10.233.0.0/18' | ansible.utils.ipaddr('-2')", json!("10.233.63.254/18")),
        ("'10.0.0.5/255.255.255.0' | ipaddr('subnet')", json!("10.0.0.0/24")),
        ("'10.0.0.0/30' | ipaddr(4)", json!(false)),
        ("['a', '10.0.0.1', '::1'] | ipv4", json!(["10.0.0.1"])),
        ("['a', '10.0.0.1', '::1'] | ipwrap", json!(["a", "10.0.0.1", "[::1]"])),
        ("'fd00::/64' | nthhost(10)", json!("fd00::a")),
        ("'10.0.0.255' | ipmath(1)", json!("10.0.1.0")),
    ] {
        assert_eq!(render(json!({"x": format!("{{{{ {expression} }}}}")})), Ok(Some(wanted)), "{expression}");
    }
}

#[test]
fn a_template_that_cannot_be_rendered_says_why() {
    for (vars, cause) in [
        (json!({"x": "{{ y }}", "y": "{{ absent }}"}), "\"absent\" is not defined"),
        (json!({"x": "{{ ansible_eth0.ipv4 | default('a') }}"}), "\"ansible_eth0\" is known only while"),
        (json!({"x": "{{ y | default('a') }}", "y": "{{ ansible_facts.a }}"}), "\"ansible_a\" is known only while"),
        (json!({"x": "{{ ansible_hostname is defined }}"}), "\"ansible_hostname\" is known only while"),
        (json!({"x": "{{ y | default(1) }}", "y": "{{ lookup('pipe', 'true') }}"}), "does not run lookup('pipe')"),
        (json!({"x": "{{ lookup('password', 'new') }}"}), "does not run lookup('password')"),
        (json!({"x": "{{ '1.2.0-rc1' is version('1.2.0', '<', version_type='semver') }}"}), "version_type"),
        (json!({"x": "{{ 1 | password_hash }}"}), "password_hash"),
        (json!({"x": "{% include 'hosts.json' %}"}), "hosts.json"),
        (json!({"x": "{{ y }}", "y": "{{ x }}"}), "refers to itself"),
        (json!({"x": {"inner": "a{{ x }}"}}), "refers to itself"),
        (
            json!({"x": "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}"}),
            "1,000,000 steps",
        ),
        (json!({"x": format!("{{{{ {}1{} }}}}", "(".repeat(900), ")".repeat(900))}), "x"),
    ] {
        let error = render(vars.clone()).unwrap_err();
        assert!(error.contains(cause), "{vars:.200}: {error}");
    }
}

#[test]
fn parsing_data_does_not_make_it_a_template() {
    let vars = json!({"x": "{{ y | from_yaml }}", "y": {"__ansible_unsafe": "a: ['b{#c', '{{ 1 }}']"}});
    assert_eq!(render(vars), Ok(Some(json!({"a": ["b{#c", "{{ 1 }}"]}))));
}

#[test]
fn a_password_that_looks_like_a_template_is_not_shown() {
    let (inventory, _folder) = load(&[("hosts", "h ansible_password=ab{{hunter}}2")], &[]);
    let error = inventory.vars("h").get("ansible_password").unwrap_err().to_string();
    assert!(error.contains("!unsafe") && !error.contains("hunter"), "{error}");
}

#[test]
fn a_dotted_path_renders_only_its_part() {
    let text =
        "all:\n  hosts:\n    h:\n      lb: {port: '{{ 1 + 1 }}', address: '{{ absent }}'}\n      copy: '{{ lb }}'";
    let (inventory, _folder) = load(&[("hosts.yml", text)], &[]);
    assert_eq!(get(&inventory, "h", "lb.port"), 2);
    assert_eq!(get(&inventory, "h", "copy.port"), 2);
    assert_eq!(get(&inventory, "h", "lb.other"), "(not set)");
    assert_eq!(inventory.vars("h").get("lb.address").unwrap_err().variable, "lb.address");
}

#[test]
fn a_costly_result_is_shared_only_between_hosts_that_agree() {
    let text = "[g]\nh[1:200] separator=+\nh7 separator=/\n[g:vars]\n\
                all={{ groups.g | map('extract', hostvars, 'inventory_hostname') | join(separator) }}\n\
                own={{ inventory_hostname }}:{{ all[:5] }}";
    let (inventory, _folder) = load(&[("hosts", text)], &[]);
    let own = ["h1", "h2", "h7", "h8"].map(|host| get(&inventory, host, "own"));
    assert_eq!(own, ["h1:h1+h2", "h2:h1+h2", "h7:h1/h2", "h8:h1+h2"]);
}

#[test]
fn the_installers_variables_take_their_place_in_the_order() {
    let files = [
        ("hosts", "[kube_node]\nh a=host b=host c=host\n[other]\no\n"),
        ("group_vars/k8s_cluster.yml", "d: cluster\ne: cluster\n"),
        ("group_vars/kube_node.yml", "e: node\n"),
        ("common.yaml", "b: common\nc: common\nf: '{{ g }}'\n"),
    ];
    let (mut inventory, _folder) = load(&files, &["c=extra".into()]);
    assert_eq!(get(&inventory, "h", "d"), "(not set)");
    inventory.derive_group("never", &["absent"]).unwrap();
    inventory.derive_group("k8s_cluster", &["kube_node", "absent"]).unwrap();
    inventory.add_vars_file("common.yaml").unwrap();
    inventory.add_vars_file("absent.yaml").unwrap();
    inventory.set_defaults(json!({"a": "default", "g": "default"}).as_object().unwrap());

    let values = ["a", "b", "c", "d", "e", "f"].map(|name| get(&inventory, "h", name));
    assert_eq!(values, ["host", "common", "extra", "cluster", "node", "default"]);
    assert!(!inventory.vars("h").names().contains("g"));
    assert_eq!(inventory.limit("k8s_cluster").unwrap(), ["h"]);
    assert_eq!(inventory.groups_of("h"), ["all", "k8s_cluster", "kube_node"].map(Into::into));
    assert!(!inventory.signs().contains("never"));
}

#[test]
fn vault_values_are_decrypted_and_then_masked() {
    let (sources, vault_password_files) = (&[fixture("vault/hosts.yml")], &[fixture("vault/password")]);
    let request = Request { sources, vault_password_files, ..Request::default() };
    let inventory = Inventory::load(&request, &AnsibleConfig::default()).unwrap();
    assert_eq!(get(&inventory, "h", "ansible_password"), "from-a-vault-value");
    assert_eq!(get(&inventory, "h", "ansible_become_password"), "from-a-vault-file");
    assert_eq!(redact("from-a-vault-value, from-a-vault-file"), "***, ***");

    let (locked, _folder) = load(&[("hosts.yml", &std::fs::read_to_string(&sources[0]).unwrap())], &[]);
    assert!(locked.vars("h").get("ansible_password").unwrap_err().cause.contains("--vault-password-file"));
}

#[test]
fn toml_from_a_vault_is_masked() {
    let mut file = Decoded::new(b"all.vars.token = 'from-a-toml-vault'").unwrap();
    file.is_secret = true;
    toml_format::parse(&file).unwrap();
    assert_eq!(redact("from-a-toml-vault"), "***");
}

#[test]
fn a_limit_never_shrinks_a_run_silently() {
    let (inventory, _folder) = load(&[("hosts", "[masters]\nm[1:3]\n[workers]\nw[1:2]\n[empty]\n")], &[]);
    assert_eq!(inventory.limit("!m2:workers[-1]:masters:empty").unwrap(), ["m1", "m3", "w2"]);
    assert_eq!(inventory.limit("~.1,m[!12]").unwrap(), ["m1", "m3", "w1"]);
    for (pattern, cause) in [
        ("masters,wokers", "did you mean \"workers\""),
        ("all:!absent", "\"absent\" matches no host"),
        ("masters:&workers", "leaves no host"),
        ("masters[3]", "past the end"),
        ("", "names no host"),
    ] {
        let error = inventory.limit(pattern).unwrap_err().to_string();
        assert!(error.contains(cause), "{pattern}: {error}");
    }
}

#[test]
fn settings_come_from_the_environment_before_the_file() {
    let text = "[defaults]\nRemote_User = 'ops' ; who\nkey: keys/id\n[ssh_connection]\nssh_args = -C\n  -o A=b#c\n";
    let (_, folder) = load(&[("hosts", ""), ("ansible.cfg", text)], &[]);
    let config = AnsibleConfig::read(&folder.path().join("ansible.cfg")).unwrap();
    assert_eq!(config.get("defaults", "remote_user", &["GAPCHECK_UNSET"]).unwrap(), "ops");
    assert_eq!(config.get("defaults", "remote_user", &["PATH"]), std::env::var("PATH").ok());
    assert_eq!(config.get("ssh_connection", "ssh_args", &[]).unwrap(), "-C\n-o A=b#c");
    assert_eq!(config.get_path("defaults", "key", &[]).unwrap(), folder.path().join("keys/id"));
}

#[test]
fn booleans_are_ansibles() {
    let values = [json!("Yes"), json!(1), json!("off"), json!(0.0), json!("maybe"), json!(2), json!(null)];
    assert_eq!(values.each_ref().map(truthy), [Some(true), Some(true), Some(false), Some(false), None, None, None]);
}
