//! How a playbook is followed, shown by the assertions that it stops at.

use crate::site::{Plan, Site};

const ROLE: &str = "tree/roles/validate_inventory";
const STOPS: &str = "installer-assert-false";
const UNKNOWN: &str = "installer-assert-unevaluated";

fn with_tasks(tasks: &str) -> Plan {
    Site::new("own: inventory").write(&format!("{ROLE}/tasks/main.yml"), tasks).plan("")
}

#[test]
fn the_trees_assertions_take_the_place_of_the_profiles() {
    let plan = |variables| Site::new(variables).plan("");
    plan("kube_proxy_mode: nftables").expect(0, &[(STOPS, "nftables is no proxy mode")]);
    plan("kube_proxy_mode: nftables\nignore_assert_errors: true").expect(0, &[]);
    plan("old_switch: false").expect(0, &[(STOPS, "roles/validate_inventory/tasks/main.yml:7")]);
    let check = "check -i hosts.ini --installer-dir tree --only inventory -e ansible_connection=none";
    assert_eq!(Site::new("old_switch: false").run(check).0, 1);
    assert_eq!(Site::new("dns_mode: of-a-fork").run(check).0, 0);
}

#[test]
fn an_assertion_that_one_host_breaks_names_that_host() {
    let site = Site::new("");
    site.write("host_vars/w2.yml", "kube_proxy_mode: odd").plan("").expect(0, &[(STOPS, "\"on w2\"")]);
    site.remove("host_vars/w2.yml").write("host_vars/w2.yml", "old_switch: 1").plan("").expect(0, &[]);
}

#[test]
fn old_group_names_leave_a_worker_outside() {
    let site = Site::new("");
    site.write("hosts.ini", "[kube_control_plane]\nm1\n[etcd]\nm1\n[kube-node]\nw1\n");
    site.plan("").expect(0, &[("host-outside-group", "w1")]);
}

#[test]
fn conditions_are_inherited_and_failures_that_are_caught_do_not_count() {
    for tasks in [
        "- {block: [fail: {}], when: own == 'other'}",
        "- {block: [fail: {}], rescue: [fail: {}]}",
        "- {fail: {}, ignore_errors: true}",
        "- {fail: {}, tags: never}",
        "- {fail: {}, when: [unset is defined, unset > 1]}",
        "- {assert: {that: item > 0}, loop: [1, 2]}",
    ] {
        with_tasks(tasks).expect(0, &[]);
    }
    for tasks in [
        "- {block: [debug: {}], always: [fail: msg=here]}",
        "- ansible.builtin.assert: {that: ['true', \"{{ own == 'other' }}\"], fail_msg: here}",
        "- {assert: {that: item.value > 0, msg: '{{ item.key }}'}, with_dict: {fine: 1, here: 0}}",
    ] {
        with_tasks(tasks).expect(0, &[(STOPS, "will stop: here")]);
    }
}

#[test]
fn an_ignore_errors_that_cannot_be_worked_out_is_said_unless_it_rests_on_a_result() {
    let ignoring = |flag: &str| {
        with_tasks(&format!("- {{command: look, register: seen}}\n- {{fail: msg=here, ignore_errors: '{flag}'}}"))
    };
    ignoring("{{ own | own_filter }}").expect(0, &[(UNKNOWN, "own_filter")]);
    ignoring("{{ ansible_check_mode }}").expect(0, &[(STOPS, "will stop: here")]);
    ignoring("{{ seen.rc == 0 }}").expect(0, &[]);
}

#[test]
fn a_task_sees_the_facts_that_were_set_before_it() {
    let says = "- fail: {msg: 'it is {{ own }}'}\n";
    with_tasks(&format!("{says}- set_fact: own=later")).expect(0, &[(STOPS, "it is inventory")]);
    with_tasks(&format!("- set_fact: {{own: '{{{{ own }}}}-2'}}\n{says}")).expect(0, &[(STOPS, "it is inventory-2")]);
    with_tasks(&format!("- {{set_fact: own=no, when: false}}\n{says}")).expect(0, &[(STOPS, "it is inventory")]);
}

#[test]
fn what_rests_on_a_result_or_an_unread_fact_is_no_alarm() {
    let result = "- {command: look, register: seen}\n- set_fact: {made: '{{ seen.rc }}'}\n";
    for condition in ["seen is not defined", "made | default(1) == 1", "ansible_kernel | default('') == ''"] {
        with_tasks(&format!("{result}- fail: {{}}\n  when: {condition}")).expect(0, &[]);
    }
}

#[test]
fn includes_are_followed_by_their_rendered_names() {
    let site = Site::new("own: inventory");
    site.write("tree/roles/other/tasks/inventory.yml", "- fail: {msg: 'from {{ given }} and {{ default }}'}");
    site.write("tree/roles/other/defaults/main.yml", "default: role");
    for (tasks, words) in [
        ("- {include_role: {name: other, tasks_from: '{{ own }}'}, vars: {given: call}}", "from call and role"),
        (
            "- {include_tasks: '{{ role_path }}/../other/tasks/{{ own }}.yml', vars: {given: a, default: b}}",
            "from a and b",
        ),
    ] {
        site.write(&format!("{ROLE}/tasks/main.yml"), tasks).plan("").expect(0, &[(STOPS, words)]);
    }
}

#[test]
fn what_cannot_be_followed_is_said_with_its_place() {
    with_tasks("\n- assert: {that: own | own_filter}").expect(0, &[(UNKNOWN, "tasks/main.yml:2")]);
    with_tasks("- include_role: name=absent").expect(0, &[(UNKNOWN, "no role absent")]);
    with_tasks("- include_tasks: main.yml\n- include_tasks: main.yml").expect(0, &[(UNKNOWN, "without end")]);
    let site = Site::new("");
    site.write("tree/cluster.yml", "- import_playbook: cluster.yml").plan("").expect(0, &[(UNKNOWN, "imports itself")]);
}

#[test]
fn a_secret_in_a_false_assertion_is_not_shown() {
    let site = Site::new("admin_password: Hunter2-secret");
    let plan = site.write(&format!("{ROLE}/tasks/main.yml"), "- assert: {that: admin_password | length > 20}").plan("");
    assert!(!plan.expect(0, &[(STOPS, "admin_password is")]).json.to_string().contains("Hunter2"));
}

#[test]
fn a_secret_that_the_installers_message_quotes_is_not_shown() {
    let site = Site::new("db_pw: hunter2\nline: 'is {{ db_pw }}'\nhub: {password: 123456}\nrepo: bob:hunter3@hub");
    site.write(&format!("{ROLE}/tasks/main.yml"), "- fail: {msg: 'it {{ line }}, {{ hub.password }} at {{ repo }}'}");
    site.plan("").expect(0, &[(STOPS, "it is ***, *** at ***@hub")]);
}

#[test]
fn a_secret_that_the_message_quotes_through_hostvars_is_not_shown() {
    let site = Site::new("db_pw: hunter2\nhub: {password: hunter3}");
    let quotes = "{{ hostvars[groups['etcd'][0]].db_pw }} and {{ hostvars['w1']['hub'].password }}";
    site.write(&format!("{ROLE}/tasks/main.yml"), format!("- fail: {{msg: \"it is {quotes}\"}}"));
    site.plan("").expect(0, &[(STOPS, "it is *** and ***")]);
}

#[test]
fn a_secret_that_comes_from_hostvars_by_a_filter_a_variable_or_a_fact_is_not_shown() {
    let site = Site::new("db_pw: hunter2\nborrowed: \"{{ hostvars.w1.db_pw }}\"");
    let fact = "- set_fact: {copy: \"{{ hostvars['w2'].get('db_pw') }}\"}";
    for quote in ["groups.etcd | map('extract', hostvars, 'db_pw') | first", "borrowed", "copy"] {
        site.write(&format!("{ROLE}/tasks/main.yml"), format!("{fact}\n- fail: {{msg: \"it is {{{{ {quote} }}}}\"}}"));
        site.plan("").expect(0, &[(STOPS, "it is ***")]);
    }
}

#[test]
fn hosts_that_share_a_walk_keep_their_own_answers() {
    let site = Site::new("");
    let hosts = (0..40).map(|number| format!("w{number} size={} kind={}\n", number % 8, number % 2));
    site.write(
        "hosts.ini",
        format!("[kube_control_plane]\nm1 size=0 kind=0\n[kube_node]\n{}", String::from_iter(hosts)),
    );
    site.write(&format!("{ROLE}/tasks/main.yml"), "- assert: {that: kind == 0 or size < 7}");
    site.plan("").expect(0, &[(STOPS, "on w7, w15, w23, w31, w39")]);
}

#[test]
fn a_play_runs_on_the_hosts_of_its_pattern() {
    let site = Site::new("");
    for (pattern, hosts) in [("w2", "\"on w2\""), ("all:!etcd", "\"on w1, w2\""), ("kube_node[0]", "\"on w1\"")] {
        site.write("tree/cluster.yml", format!("- {{hosts: '{pattern}', tasks: [fail: {{}}]}}"));
        site.plan("").expect(0, &[(STOPS, hosts)]);
    }
}

#[test]
fn the_deepest_includes_and_variables_together_fit_every_threads_stack() {
    let chain = (0..200).map(|number| format!("v{number}: '{{{{ [v{}] | first }}}}'\n", number + 1));
    let site = Site::new(&(String::from_iter(chain) + "kube_pods_subnet: '{{ v0 }}'"));
    site.write(&format!("{ROLE}/tasks/main.yml"), "- assert: {that: v0}\n- include_tasks: main.yml");
    site.plan("").expect(0, &[(UNKNOWN, "refers to itself"), (UNKNOWN, "without end")]);
}
