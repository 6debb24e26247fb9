//! The validation of containers, with their ports and mounts.

use std::collections::HashSet;

use super::{env, probe, resources, security};
use crate::testing::builtin::field::Field;
use crate::testing::builtin::syntax::PROTOCOLS;

/// `volumes` has the names of the valid volumes.
pub(super) fn validate_all(spec: Field<'_>, volumes: &HashSet<&str>) {
    let grace = spec.get("terminationGracePeriodSeconds").count();
    let mut names = HashSet::new();
    let mut host_ports = HashSet::new();
    spec.get("containers").required();
    for container in spec.get("containers").items() {
        validate(container, volumes);
        container.get("name").unique(&mut names);
        probe::validate_all(container, grace);
        unique_host_ports(container, &mut host_ports);
    }
    for container in spec.get("initContainers").items() {
        validate(container, volumes);
        if let Some(name) = container.get("name").filled() {
            name.unique(&mut names);
        }
        unique_host_ports(container, &mut HashSet::new());
        let policy = container.get("restartPolicy");
        policy.one_of(&["Always", "Never", "OnFailure"]);
        if policy.is("Always") {
            probe::validate_all(container, grace);
            continue;
        }
        let for_sidecars = probe::PROBES.into_iter().chain(["lifecycle"]);
        for field in for_sidecars.filter_map(|name| container.find(name)) {
            field.forbidden("may not be set for init containers without restartPolicy=Always");
        }
    }
}

fn validate(container: Field<'_>, volumes: &HashSet<&str>) {
    if let Some(name) = container.get("name").required() {
        name.dns_label();
    }
    container.get("image").required();
    container
        .get("imagePullPolicy")
        .one_of(&["Always", "IfNotPresent", "Never"]);
    container
        .get("terminationMessagePolicy")
        .one_of(&["File", "FallbackToLogsOnError"]);
    ports(container.get("ports"));
    mounts(container, volumes);
    env::validate(container);
    resources::validate(container.get("resources"));
    if let Some(context) = container.find("securityContext") {
        security::container(context);
    }
}

fn ports(ports: Field<'_>) {
    let mut names = HashSet::new();
    for port in ports.items() {
        if let Some(name) = port.find("name")
            && name.passes(Field::port_name)
        {
            name.unique(&mut names);
        }
        if let Some(number) = port.get("containerPort").required() {
            number.port();
        }
        port.get("hostPort").port();
        port.get("protocol").one_of(PROTOCOLS);
    }
}

fn unique_host_ports<'a>(container: Field<'a>, taken: &mut HashSet<(&'a str, &'a str, i64)>) {
    for port in container.get("ports").items() {
        if let Some(number) = port.find("hostPort") {
            let (protocol, address) = (port.get("protocol"), port.get("hostIP"));
            if !taken.insert((protocol.text(), address.text(), number.count())) {
                number.duplicate();
            }
        }
    }
}

fn mounts(container: Field<'_>, volumes: &HashSet<&str>) {
    let list = container.get("volumeMounts");
    let mut paths = HashSet::new();
    for mount in list.items() {
        let (name, path) = (mount.get("name"), mount.get("mountPath"));
        name.required();
        if !volumes.contains(name.text()) {
            name.not_found();
        }
        path.required();
        path.invalid_if(!paths.insert(path.text()), "must be unique");
        // The server names these without the mount's index.
        let of_list = |name| list.get(name).holding(&mount.value[name]);
        of_list("subPath").relative_path();
        if let Some(expression) = mount.find("subPathExpr") {
            expression.invalid_if(
                mount.get("subPath").is_set(),
                "subPathExpr and subPath are mutually exclusive",
            );
            of_list("subPathExpr").relative_path();
        }
        let propagation = of_list("mountPropagation");
        propagation.one_of(&["Bidirectional", "HostToContainer", "None"]);
        propagation.forbidden_if(
            propagation.is("Bidirectional")
                && !container.get("securityContext.privileged").is_true(),
            "Bidirectional mount propagation is available only to privileged containers",
        );
    }
}
