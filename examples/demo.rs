//! Walks through what kube-apply is for, on a throwaway server: `cargo xtask demo`.

use std::error::Error;
use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use kube::ResourceExt;
use kube::api::{DeleteParams, PostParams};
use kube_apply::api::core::v1::{
    ConfigMapApply, ContainerApply, PodApply, PodSpecApply, ServiceApply, ServicePortApply,
    ServiceSpecApply,
};
use kube_apply::prelude::*;
use kube_apply::{Applier, Apply, Migration, Ownership, Recreate, with_field_owner};
use serde_json::json;
use testbed::Cluster;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

#[tokio::main]
async fn main() -> Result {
    let cluster = Cluster::new().await;
    let applier = Applier::new(cluster.client.clone(), "demo")?;
    late_apply(&cluster, &applier).await?;
    zero_value(&cluster, &applier).await?;
    recreate(&applier).await?;
    migration(&cluster, &applier).await?;
    field_owner(&cluster).await
}

async fn late_apply(cluster: &Cluster, applier: &Applier) -> Result {
    println!(
        "== 1. A late apply cannot bring a deleted pod back\n\nWe create a pod with a finalizer, and delete it."
    );
    let container = ContainerApply::default()
        .with_name("web")
        .with_image("nginx:1.27");
    let pod = PodApply::default()
        .with_name("web")
        .with_finalizers(["example.com/cleanup"]);
    applier
        .apply(&pod.with_spec(PodSpecApply::default().with_containers([container])))
        .await?;
    let pods = cluster.api::<Pod>();
    pods.delete("web", &DeleteParams::default()).await?;

    let mut mine = PodApply::extract(&pods.get("web").await?, "demo")?;
    mine.metadata_mut().finalizers = None;
    let mut without_uid = mine.clone();
    without_uid.metadata_mut().uid = None;
    for (step, configuration) in [
        (
            "We extract our fields, drop the finalizer, and apply.",
            &mine,
        ),
        ("A duplicate event sends the same apply again.", &mine),
        (
            "The control: the same apply, without the uid.",
            &without_uid,
        ),
    ] {
        send(step, configuration, applier.apply(configuration)).await;
        println!(
            "  the pod {}",
            if pods.get_opt("web").await?.is_some() {
                "is back"
            } else {
                "is gone"
            }
        );
    }
    Ok(())
}

async fn zero_value(cluster: &Cluster, applier: &Applier) -> Result {
    println!("\n== 2. A field that is not set is not claimed");
    let service = |name: &str, target_port: Option<i32>| {
        let mut port = ServicePortApply::default().with_port(80);
        port.target_port = target_port.map(kube_apply::IntoField::into_field);
        ServiceApply::default()
            .with_name(name)
            .with_spec(ServiceSpecApply::default().with_ports([port]))
    };
    let other = Applier::new(cluster.client.clone(), "mesh")?;
    let unset = service("unset", None);
    send(
        "We apply a port with no targetPort.",
        &unset,
        applier.apply(&unset),
    )
    .await;
    for _ in 1..5 {
        tokio::time::sleep(Duration::from_secs(1)).await;
        println!(
            "  a second later, again: resourceVersion {}",
            applier
                .apply(&unset)
                .await?
                .object
                .resource_version()
                .unwrap_or_default()
        );
    }
    let theirs = service("unset", Some(8080));
    let shared = send(
        "Another manager sets the targetPort.",
        &theirs,
        other.apply(&theirs),
    )
    .await;
    show_owners(&shared.ok_or("that was to succeed")?)?;

    let zero = service("zero", Some(0));
    let theirs = service("zero", Some(8080));
    send(
        "The control: targetPort 0, as a struct of plain values would send.",
        &zero,
        applier.apply(&zero),
    )
    .await;
    send(
        "Another manager sets the targetPort.",
        &theirs,
        other.apply(&theirs),
    )
    .await;
    Ok(())
}

async fn recreate(applier: &Applier) -> Result {
    println!("\n== 3. What cannot change in place is recreated, if asked and if that is safe");
    let frozen = |key: &str| {
        ConfigMapApply::default()
            .with_name("frozen")
            .with_immutable(true)
            .with_data([(key, "on")])
    };
    let old = frozen("slow");
    let new = frozen("fast");
    let wrong = frozen("bad key");
    send(
        "We apply an immutable ConfigMap.",
        &old,
        applier.apply(&old),
    )
    .await;
    send("We change it.", &new, applier.apply(&new)).await;
    send(
        "We allow a recreate, with a mistake in the manifest. Nothing is deleted.",
        &wrong,
        applier.apply(&wrong).recreate(Recreate::default()),
    )
    .await;
    send(
        "We allow a recreate, with a good manifest.",
        &new,
        applier.apply(&new).recreate(Recreate::default()),
    )
    .await;
    Ok(())
}

async fn migration(cluster: &Cluster, applier: &Applier) -> Result {
    println!(
        "\n== 4. Fields from `kubectl apply` can be removed\n\nkubectl applies the keys `keep` and `drop`."
    );
    let mine = ConfigMapApply::default()
        .with_name("settings")
        .with_data([("keep", "1")]);
    let mut kubectl = testbed::kubectl(Cluster::kubeconfig())?;
    let mut kubectl = kubectl
        .args(["apply", "-f", "-", "-n", &cluster.namespace])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()?;
    write!(
        kubectl.stdin.take().ok_or("no standard input")?,
        "{}",
        json!(mine.clone().with_data([("drop", "1")]))
    )?;
    kubectl.wait()?;

    let migrating = applier.apply(&mine).migrate(Migration::client_side_apply());
    for (step, apply) in [
        ("We apply only `keep`.", applier.apply(&mine)),
        ("We apply it with a migration.", migrating),
    ] {
        let settings = send(step, &mine, apply)
            .await
            .ok_or("that was to succeed")?;
        println!("  the data is {}", json!(settings.data));
        show_owners(&settings)?;
    }
    Ok(())
}

async fn field_owner(cluster: &Cluster) -> Result {
    println!("\n== 5. Plain writes get a manager's name");
    let named = with_field_owner(cluster.client.clone(), "backup-controller")?;
    for (name, step, client) in [
        ("plain", "kube's client", cluster.client.clone()),
        ("named", "The client from with_field_owner", named),
    ] {
        println!("\n{step} creates a ConfigMap.");
        let settings: ConfigMap =
            serde_json::from_value(json!({"metadata": {"name": name}, "immutable": false}))?;
        show_owners(
            &kube::Api::default_namespaced(client)
                .create(&PostParams::default(), &settings)
                .await?,
        )?;
    }
    Ok(())
}

/// Tells what was sent, and what the server did with it.
async fn send<A: ApplyConfiguration>(
    step: &str,
    configuration: &A,
    apply: Apply<'_, A>,
) -> Option<A::Object> {
    println!("\n{step}\n  sent:   {}", json!(configuration));
    let applied = apply
        .await
        .inspect_err(|error| println!("  server: refused: {error}"))
        .ok()?;
    println!(
        "  server: {:?}, at resourceVersion {}",
        applied.outcome,
        applied.object.resource_version().unwrap_or_default()
    );
    Some(applied.object)
}

fn show_owners(object: &impl kube::Resource) -> Result {
    Ownership::of(object)?
        .to_string()
        .lines()
        .for_each(|row| println!("    {row}"));
    Ok(())
}
