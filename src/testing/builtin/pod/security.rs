//! The validation of security contexts. Whether `privileged` is allowed is up to each cluster.

use crate::testing::builtin::field::Field;

fn id(id: Field<'_>) {
    id.within(0..=i32::MAX.into());
}

pub(super) fn pod(context: Field<'_>) {
    shared(context);
    id(context.get("fsGroup"));
    context.get("supplementalGroups").items().for_each(id);
    context
        .get("fsGroupChangePolicy")
        .one_of(&["Always", "OnRootMismatch"]);
    let mut names = Default::default();
    for sysctl in context.get("sysctls").items() {
        if let Some(name) = sysctl.get("name").required() {
            let is_allowed = |char| matches!(char, 'a'..='z' | '0'..='9' | '-' | '_' | '.' | '/');
            match name.text().chars().all(is_allowed) {
                true => name.unique(&mut names),
                false => name.invalid("must be the name of a sysctl"),
            }
        }
    }
}

pub(super) fn container(context: Field<'_>) {
    shared(context);
    if context.value["allowPrivilegeEscalation"] == false {
        let mut added = context.get("capabilities.add").items();
        context.invalid_if(
            context.get("privileged").is_true() || added.any(|it| it.is("CAP_SYS_ADMIN")),
            "cannot set `allowPrivilegeEscalation` to false with `privileged` or CAP_SYS_ADMIN",
        );
    }
}

fn shared(context: Field<'_>) {
    id(context.get("runAsUser"));
    id(context.get("runAsGroup"));
    if let Some(profile) = context.find("seccompProfile") {
        let (type_, file) = (profile.get("type"), profile.get("localhostProfile"));
        type_.required_one_of(&["Localhost", "RuntimeDefault", "Unconfined"]);
        if type_.is("Localhost") {
            file.missing_if(!file.is_set(), "must be set when seccomp type is Localhost");
            file.relative_path();
        } else {
            file.invalid_if(
                file.is_set(),
                "can only be set when seccomp type is Localhost",
            );
        }
    }
}
