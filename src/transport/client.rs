//! Starts a script on a node, and waits for its first word.

use std::collections::HashSet;
use std::io;
use std::time::Instant;

use rayon::prelude::*;

use super::attempt::Attempt;
use super::connection::{Program, Request, Started};
use super::destination::{Destination, Target};
use super::failure::{Failure, Stage};
use super::greeting::await_greeting;
use super::jump::Route;
use super::local;
use super::options::{SshOptions, local_user};
use super::shared::Shared;
use crate::util::interrupt;
use crate::util::secret::Secret;

pub struct Client(Shared);

impl Client {
    /// The password is for the destinations that have none of their own.
    pub fn new(accept_new_host_keys: bool, password: Option<Secret>) -> Self {
        Self(Shared::new(accept_new_host_keys, password))
    }

    /// Asks for the passphrase of each encrypted key that these logins, or their jump hosts, will need.
    pub fn unlock_keys(&mut self, destinations: &[&Destination], ask: &dyn Fn(&str) -> io::Result<String>) {
        let remote = destinations.par_iter().filter(|destination| !destination.is_local);
        let resolved: Vec<_> = remote.filter_map(|&to| Some((to, self.resolve(to).ok()?))).collect();
        let (mut key_sets, mut jumps) = (HashSet::new(), HashSet::new());
        for (to, (options, route)) in resolved {
            if let Route::Jump(jump) = route
                && jumps.insert(jump)
                && let Ok(options) = self.0.options(&jump.program, &jump.args, &jump.host)
            {
                self.0.unlock_keys(&options, self.0.password(&to.jump_password).is_some(), ask);
            }
            if to.inline_key.is_none() && key_sets.insert((options.identity_files(), to.password.is_some())) {
                self.0.unlock_keys(options, self.0.password(&to.password).is_some(), ask);
            }
        }
    }

    fn resolve<'a>(&self, to: &'a Destination) -> Result<&'a (SshOptions, Route), Failure> {
        let resolve = || {
            let options = self.0.options(to.program(), &to.args, &to.host)?;
            let route = Route::find(&options, to.program(), &to.args)?;
            Ok((options, route))
        };
        to.resolved.0.get_or_init(resolve).as_ref().map_err(Failure::clone)
    }

    pub fn target(&self, to: &Destination) -> Target {
        let timeout_s = to.timeout.as_secs();
        let plain =
            Target { is_local: to.is_local, address: to.host.clone(), port: 22, timeout_s, ..Target::default() };
        if to.is_local {
            return Target { user: local_user(), ..plain };
        }
        let Ok((options, route)) = self.resolve(to) else { return plain };
        let (address, user) = (options.host_name.clone(), options.user.clone());
        Target { address, port: options.port, user, via: route.describe(), ..plain }
    }

    /// Only OpenSSH can lend the agent to a node, where sudo may accept it in place of a password.
    pub fn forwards_agent(&self, to: &Destination) -> bool {
        let forwards =
            |(options, _): &(SshOptions, _)| options.is_on("forwardagent") && self.0.agent(options).is_some();
        !to.is_local && self.resolve(to).is_ok_and(forwards)
    }

    pub fn start(&self, to: &Destination, request: &Request) -> Result<Started, Failure> {
        let result = if interrupt::requested() {
            Err(Stage::Interrupted.into())
        } else if to.is_local {
            let channel = local::start(request.script, request.terminal);
            let channel = channel.map_err(|error| Failure::cannot("run /bin/sh", &error))?;
            await_greeting(channel, Program::Local.into(), request, Instant::now() + to.patience())
        } else {
            let (options, route) = self.resolve(to)?;
            Attempt { shared: &self.0, to, options, route, request }.run()
        };
        result.map_err(|failure| if interrupt::requested() { Stage::Interrupted.into() } else { failure })
    }
}
