//! How to change what each runtime accepts of a registry.

use crate::facts::registry::{CONTAINERD_CERTS_D, DOCKER_CERTS_D, Program, ROOT_LOGINS, Route};
use crate::facts::runtime::Kind;
use crate::model::{Message, msg};
use crate::plan::{Plan, setting};
use crate::util::shell::quote;

fn name_config_path() -> Message {
    msg!(
        "# In /etc/containerd/config.toml, the CRI plugin's registry table needs: config_path = \"/etc/containerd/certs.d\"\n\
         # containerd reads that line only when it starts."
    )
}

pub fn read_certs_folder() -> Message {
    Message::join([name_config_path(), Message::verbatim("systemctl restart containerd")], "\n")
}

pub fn certificate_folder(route: &Route, authority: &str) -> String {
    match route.runtime {
        Kind::Docker => format!("{DOCKER_CERTS_D}/{authority}"),
        Kind::Containerd => format!("{CONTAINERD_CERTS_D}/{}", route.host),
        Kind::Crio => format!("/etc/containers/certs.d/{authority}"),
    }
}

pub fn trust_authority(route: &Route, authority: &str) -> Message {
    if route.has_tables && route.runtime == Kind::Containerd {
        let name = quote(&format!("{authority}.crt"));
        return msg!(
            "# Copy the authority's certificate to the node as ca.crt, and add it to the system's:\n\
             {command}",
            command = format!(
                "if [ -d /etc/pki/ca-trust ]; then install -m 644 ca.crt /etc/pki/ca-trust/source/anchors/{name} && update-ca-trust; \
                 else install -m 644 ca.crt /usr/local/share/ca-certificates/{name} && update-ca-certificates; fi"
            )
        );
    }
    let file = quote(&format!("{}/ca.crt", certificate_folder(route, authority)));
    let mut lines = vec![
        msg!("# Copy the authority's certificate to the node as ca.crt, then:"),
        Message::verbatim(format!("install -D -m 644 ca.crt {file}")),
    ];
    if route.runtime == Kind::Containerd {
        lines.push(match route.is_rewritten {
            true => msg!(
                "# If that folder has a hosts.toml, or the inventory has a mirror for it, name the file there as ca."
            ),
            false => msg!("# If that folder has a hosts.toml, put ca = \"ca.crt\" in it."),
        });
        lines.extend(route.reads_config().then(name_config_path));
    }
    Message::join(lines, "\n")
}

pub fn declare_insecure(route: &Route, plan: &Plan) -> Message {
    let host = &route.host;
    if route.has_tables {
        let variable = plan.variable_for(setting::REGISTRY_TABLES);
        return msg!("# In {variable}, say that {host} is reached at http://{host}.", variable, host);
    }
    let (variable, item) = match route.runtime {
        Kind::Docker => (plan.variable_for(setting::DOCKER_INSECURE_REGISTRIES), format!("\"{host}\"")),
        Kind::Containerd => (
            plan.variable_for(setting::CONTAINERD_REGISTRIES_MIRRORS),
            format!("{{prefix: \"{host}\", mirrors: [{{host: \"http://{host}\", capabilities: [pull, resolve]}}]}}"),
        ),
        Kind::Crio => (plan.variable_for(setting::CRIO_INSECURE_REGISTRIES), format!("\"{host}\"")),
    };
    let line = format!("#   {variable}: [{item}]");
    let on_node = match route.runtime {
        _ if !route.is_installed || route.is_rewritten => {
            return msg!("# Have the installer declare it. For kubespray:\n{line}", line);
        }
        Kind::Docker => msg!(
            "# Add \"insecure-registries\": [\"{host}\"] to /etc/docker/daemon.json, then:\n{command}",
            host,
            command = "systemctl reload docker"
        ),
        Kind::Containerd => {
            let command = Message::verbatim(add_plain_host(&certificate_folder(route, host), host));
            Message::join([command].into_iter().chain(route.reads_config().then(name_config_path)), "\n")
        }
        Kind::Crio => msg!(
            "# In /etc/containers/registries.conf, add a [[registry]] with location = \"{host}\" and insecure = true, then:\n\
             systemctl restart crio",
            host
        ),
    };
    msg!("{on_node}\n# Or have the installer declare it. For kubespray:\n{line}", on_node, line)
}

/// The file may lack its last line end.
fn add_plain_host(folder: &str, host: &str) -> String {
    let (folder, table) = (quote(folder), quote(&format!("[host.\"http://{host}\"]")));
    format!(
        "mkdir -p {folder}\ngrep -qsF {table} {folder}/hosts.toml || printf '\\n%s\\n' {table} >>{folder}/hosts.toml"
    )
}

pub fn log_in(route: &Route, host: &str, plan: &Plan) -> Message {
    match route.runtime {
        _ if route.has_tables => {
            let variable = plan.variable_for(setting::REGISTRY_TABLES);
            msg!("# In {variable}, give a username and a password for {host}.", variable, host)
        }
        Kind::Docker => Message::verbatim(format!("docker login {}", quote(host))),
        Kind::Containerd if route.program() == Program::Ctr => {
            msg!(
                "# Add --user NAME:PASSWORD to the installer's pull command, or let {host} allow anonymous pulls.",
                host
            )
        }
        Kind::Containerd if route.program() == Program::Nerdctl || route.has_unused_login => {
            let mirrors = plan.variable_for(setting::CONTAINERD_REGISTRIES_MIRRORS);
            let header = msg!("# Give the mirror for {host} in {mirrors} an Authorization header.", host, mirrors);
            let file = msg!("# Or put the login into {file} on the node, as docker login does.", file = ROOT_LOGINS);
            Message::join([header].into_iter().chain((route.program() == Program::Nerdctl).then_some(file)), "\n")
        }
        Kind::Containerd => msg!(
            "# Give containerd a login for {host}: registry.configs.\"{host}\".auth in config.toml, or kubespray's {variable}.",
            host,
            variable = plan.variable_for(setting::CONTAINERD_REGISTRY_AUTH)
        ),
        Kind::Crio => msg!(
            "# Give CRI-O a login for {host}: kubespray's {variable}, or /var/lib/kubelet/config.json.",
            host,
            variable = plan.variable_for(setting::CRIO_REGISTRY_AUTH)
        ),
    }
}

pub fn bypass_proxy(route: &Route, name: &str, plan: &Plan) -> Message {
    if !route.proxy_is_planned {
        let unit = route.runtime.service();
        return msg!(
            "# Add {name} to NO_PROXY where `systemctl cat {unit}` shows the proxy, then:\n\
             systemctl daemon-reload\n\
             systemctl restart {unit}",
            name,
            unit
        );
    }
    let (additional, whole) = (plan.variable_for(setting::ADDITIONAL_NO_PROXY), plan.variable_for(setting::NO_PROXY));
    msg!("# Add {name} to {additional} in the inventory, or to {whole} if that is set.", name, additional, whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_added_once_and_on_a_line_of_its_own() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("hosts.toml");
        std::fs::write(&file, "server = 'http://hub'").unwrap();
        let command = add_plain_host(folder.path().to_str().unwrap(), "hub");
        for _ in 0..2 {
            assert!(std::process::Command::new("sh").args(["-c", &command]).status().unwrap().success());
        }
        assert_eq!(std::fs::read_to_string(file).unwrap(), "server = 'http://hub'\n[host.\"http://hub\"]\n");
    }
}
