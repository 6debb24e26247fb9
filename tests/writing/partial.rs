//! `Partial`: its schema on a real server, and how it reads.

use k8s_openapi::api::core::v1::{Container, PodTemplateSpec, Secret};
use kube::{CustomResource, CustomResourceExt};
use kube_apply::api::core::v1::{ContainerApply, PodTemplateSpecApply};
use kube_apply::prelude::*;
use kube_apply::{Applier, Partial};
use schemars::{JsonSchema, schema_for};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use testbed::Cluster;

use crate::support::agreement::assert_agrees_with_crd;
use crate::support::gadget::{Foreign, Port, Tier};
use crate::support::{json, parse};

#[derive(
    CustomResource, ApplyConfiguration, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema,
)]
#[kube(
    group = "partial.example.com",
    version = "v1",
    kind = "Site",
    namespaced
)]
struct SiteSpec {
    template: Option<Partial<PodTemplateSpec>>,
    tuning: Option<Partial<Tuning>>,
}

#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{"rule": "self.default > 0"}]))]
struct Tuning {
    required: Vec<String>,
    #[serde(default)]
    default: i32,
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["number", "protocol"]))]
    ports: Vec<Port>,
    tier: Tier,
    backend: Option<Backend>,
    #[apply(as_is)]
    window: Foreign,
}

#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Backend {
    Disk { path: String, gigabytes: u32 },
    Url(String),
}

#[test]
fn the_derive_divides_a_partial_as_its_crd_does() {
    assert_agrees_with_crd::<SiteApply>(&[".spec.tuning.window"]);
}

#[test]
fn only_list_keys_and_one_of_keep_their_demands() {
    let schema = json(&schema_for!(Partial<Tuning>));
    let fields = &schema["properties"];
    assert_eq!(schema.get("required"), None);
    assert_eq!(schema.get("x-kubernetes-validations"), None);
    assert_eq!(fields["required"]["type"], "array");
    assert_eq!(
        fields["default"],
        json!({"type": "integer", "format": "int32", "minimum": i32::MIN, "maximum": i32::MAX})
    );
    assert_eq!(fields["ports"]["items"]["required"], json!(["number"]));
    assert_eq!(
        fields["ports"]["items"]["properties"]["protocol"]["default"],
        "TCP"
    );
    let disk = &fields["backend"]["anyOf"][0]["oneOf"][0];
    assert_eq!(disk["required"], json!(["disk"]));
    assert_eq!(disk["properties"]["disk"].get("required"), None);
}

#[test]
fn the_full_type_beside_a_partial_keeps_its_schema() {
    #[derive(ApplyConfiguration, JsonSchema)]
    struct Chain {
        name: String,
        next: Option<Box<Chain>>,
        overrides: Option<Box<Partial<Chain>>>,
    }
    let schema = json(&schema_for!((Partial<Chain>, Chain)));
    assert_eq!(schema["$defs"]["Chain"]["required"], json!(["name"]));
    let partial = schema["prefixItems"][0].to_string();
    assert!(
        !partial.contains("required") && !partial.contains("$ref"),
        "{partial}"
    );
    // So the schema admits anything there.
    let odd: Partial<Chain> = parse(json!({"next": {"name": 1, "next": "none"}}));
    assert_eq!(odd.passed_over(), [".next.name", ".next.next"]);
}

#[test]
fn reading_passes_over_what_the_type_cannot_hold() {
    let template: Partial<PodTemplateSpec> = parse(json!({
        "new": 1,
        "spec": {"containers": [{"name": "web", "newer": {"a": 1}, "tty": null}], "newest": []},
    }));
    assert_eq!(
        json(&template),
        json!({"spec": {"containers": [{"name": "web"}]}})
    );
    let tuning: Partial<Tuning> =
        parse(json!({"window": {"start": 1}, "backend": {"disk": {"new": 1}}}));
    assert_eq!(json(&tuning), json!({"backend": {"disk": {}}}));
    assert_eq!(tuning.passed_over(), [".backend.disk.new", ".window"]);
    let ahead: Partial<Tuning> = parse(
        json!({"tier": "gold", "default": i64::MAX, "ports": [{"number": 1}, {"number": 2, "new": 1}]}),
    );
    assert_eq!(ahead.passed_over(), [".default", ".ports[1].new", ".tier"]);

    let wrong = json!({"spec": {"containers": [{"name": 1}]}});
    assert_eq!(
        serde_json::from_value::<Partial<PodTemplateSpec>>(wrong)
            .unwrap_err()
            .to_string(),
        ".spec.containers[0].name: expected a string, found an integer"
    );
}

#[test]
fn a_partial_stands_for_its_apply_type() {
    let container = ContainerApply::default().with_name("web");
    let partial: Partial<Container> = container.clone().into();
    assert_eq!(partial.name, container.name);
    assert_ne!(partial, Partial::default());
    assert_eq!(partial.into_inner(), container);
    assert_eq!(Partial::<Vec<Container>>::from(vec![container]).len(), 1);

    let secret: Partial<Secret> = parse(json!({"stringData": {"password": "hunter2"}}));
    assert!(!format!("{secret:?}").contains("hunter2"));
}

#[test]
fn the_crd_fits_three_times_into_the_annotation_of_kubectl_apply() {
    let size = json(&Site::crd()).to_string().len();
    assert!(3 * size < 256 << 10, "{size} bytes");
}

mod on_server {
    use super::*;

    async fn install() -> Cluster {
        let cluster = Cluster::new().await;
        cluster.install(&Site::crd()).await;
        cluster
    }

    /// Applies a spec with nothing of this crate's in between.
    async fn put(cluster: &Cluster, manager: &str, spec: Value) -> kube::Result<Value> {
        let namespace = &cluster.namespace;
        let path = format!(
            "/apis/partial.example.com/v1/namespaces/{namespace}/sites/web?fieldManager={manager}"
        );
        let site = json!({"apiVersion": "partial.example.com/v1", "kind": "Site", "metadata": {"name": "web"}, "spec": spec});
        cluster
            .request("PATCH", &path, "application/apply-patch+yaml", &site)
            .await
    }

    #[tokio::test]
    async fn the_server_takes_any_part_and_adds_nothing() {
        let cluster = install().await;
        for spec in [
            json!({"template": {"spec": {"containers": [{"name": "web"}]}}}),
            json!({"template": {"spec": {"tolerations": [{}], "volumes": [{"name": "a", "hostPath": {}}]}}}),
            json!({"template": {"spec": {"containers": [{"name": "web", "livenessProbe": {"tcpSocket": {"port": "http"}}}]}}}),
            json!({"tuning": {"required": ["a"], "default": 0}}),
            json!({"tuning": {"tier": "paid", "backend": {"disk": {"gigabytes": 1}}}}),
        ] {
            let stored = put(&cluster, "user", spec.clone()).await.unwrap();
            assert_eq!(stored["spec"], spec);
            assert_eq!(json(&parse::<Site>(stored).spec.to_apply()), spec);
        }
    }

    #[tokio::test]
    async fn the_server_still_checks_keys_enums_and_types() {
        let cluster = install().await;
        for tuning in [
            json!({"ports": [{"note": "no number"}]}),
            json!({"backend": {}}),
            json!({"backend": {"disk": {}, "url": "u"}}),
            json!({"tier": "gold"}),
            json!({"default": "one"}),
            json!({"default": 1_i64 << 31}),
            json!({"backend": {"disk": {"gigabytes": 1_i64 << 32}}}),
            json!({"window": {"start": 1}}),
        ] {
            let refusal = put(&cluster, "user", json!({"tuning": tuning}))
                .await
                .unwrap_err();
            assert!(refusal.to_string().contains("spec.tuning"), "{refusal}");
        }
    }

    #[tokio::test]
    async fn the_server_refuses_a_container_that_could_not_be_read_or_merged() {
        let cluster = install().await;
        let with = async |container: Value| {
            put(
                &cluster,
                "user",
                json!({"template": {"spec": {"containers": [container]}}}),
            )
            .await
        };
        let large = 1_i64 << 33;
        for container in [
            json!({"image": "web:2"}),
            json!({"name": "web", "ports": [{"name": "http"}]}),
            json!({"name": "web", "volumeMounts": [{"name": "cache"}]}),
            json!({"name": "web", "startupProbe": {"failureThreshold": large}}),
            json!({"name": "web", "startupProbe": {"tcpSocket": {"port": large}}}),
        ] {
            let refusal = with(container).await.unwrap_err();
            assert!(refusal.to_string().contains("containers[0]"), "{refusal}");
        }
        let stored = with(json!({"name": "web", "resources": {"limits": {"memory": large}}}))
            .await
            .unwrap();
        assert!(
            parse::<Site>(stored)
                .spec
                .template
                .unwrap()
                .passed_over()
                .is_empty()
        );
    }

    #[tokio::test]
    async fn a_spec_with_a_partial_is_built_applied_and_extracted() {
        let cluster = install().await;
        put(
            &cluster,
            "user",
            json!({"tuning": {"ports": [{"number": 1}], "default": 2}}),
        )
        .await
        .unwrap();
        let mine = configuration!(SiteApply {
            metadata: { name: "web" },
            spec: { template: { spec: { containers: [{ name: "web" }] } }, tuning: { ports: [{ number: 2 }] } },
        });
        let applier = Applier::new(cluster.client, "me").unwrap();
        let site = applier.apply(&mine).await.unwrap().object;
        assert_eq!(SiteApply::extract(&site, "me").unwrap().spec, mine.spec);
        assert_eq!(
            site.spec
                .tuning
                .as_ref()
                .unwrap()
                .ports
                .as_ref()
                .unwrap()
                .len(),
            2
        );

        let defaults = configuration!(PodTemplateSpecApply { spec: { containers: [{ name: "web", image: "web:1" }] } });
        let overrides = site.spec.template.to_apply().unwrap_or_default();
        assert_eq!(defaults.clone().merge(overrides), defaults);
    }
}
