//! Types generated from CRDs, on their own and on the real server.

use std::collections::HashSet;
use std::pin::Pin;

use crd_tests::*;
use kube::core::DynamicObject;
use kube_apply::prelude::*;
use kube_apply::{Applier, ApplyError, ExtractErrorKind, Outcome};
use kube_apply_codegen::Generator;
use serde_json::{Value, from_value, json};
use testbed::{Cluster, eventually};

fn data(path: &str) -> String {
    format!("{}/../data/{path}", env!("CARGO_MANIFEST_DIR"))
}

fn read(path: &str) -> Value {
    serde_json::from_slice(&std::fs::read(data(path)).unwrap()).unwrap()
}

struct Cases(usize);

impl Visitor for Cases {
    fn visit<A: Extract<Object = DynamicObject>>(&mut self, name: &'static str) {
        let case = read(&format!("extraction/{name}.json"));
        let manager = case["manager"].as_str().unwrap();
        let subresource = case["subresource"].as_str().unwrap();
        let extracted = A::extract_subresource(
            &from_value(case["object"].clone()).unwrap(),
            manager,
            subresource,
        );
        let mut expected = case["expected"].clone();
        expected["metadata"]["resourceVersion"] =
            case["object"]["metadata"]["resourceVersion"].clone();
        assert_eq!(json!(extracted.unwrap()), expected, "{name}");
        self.0 += 1;
    }
}

#[test]
fn each_recorded_custom_resource_extracts_through_its_generated_type() {
    let mut cases = Cases(0);
    for_each_case(&mut cases);
    assert!(cases.0 >= 2 * 36);
}

#[test]
fn nullable_fields_tell_null_from_unset() {
    use own_example_com::v1::SampleSpecApply;
    let spec = SampleSpecApply::default()
        .with_self(None)
        .with_tags([Some("a".to_owned()), None])
        .with_limits([("a", 0.5)])
        .with_limits([("b", 2)]);
    let wire = json!({"self": null, "tags": ["a", null], "limits": {"a": 0.5, "b": 2}});
    assert_eq!(
        (
            json!(spec),
            from_value::<SampleSpecApply>(wire.clone()).unwrap()
        ),
        (wire, spec)
    );
    assert_eq!(
        json!(
            SampleSpecApply::default()
                .with_self("text")
                .with_limits([("", 0); 0])
        ),
        json!({"self": "text"})
    );
    assert_eq!(
        from_value::<SampleSpecApply>(json!({"size": null})).unwrap(),
        SampleSpecApply::default()
    );
}

#[test]
fn names_that_meet_rusts_own_drop_no_field() {
    let wire = json!({
        "apiVersion": "9.std/type", "kind": "Option", "extra": "a", "undeclared": [null], "itemsMut": "b",
        "Box": {"fn": true, "crate": "c", "value": 1}, "withItems": [[{"": "d"}]],
    });
    assert_eq!(
        json!(from_value::<_9_std::type_::OptionApply>(wire.clone()).unwrap()),
        wire
    );
}

#[test]
fn colliding_fields_are_written_as_on_the_wire() {
    use field_name_collision::example_com::v1::TwinSpecApply;
    let spec = configuration!(TwinSpecApply { baseURL: "a" }).with_baseUrl("b");
    assert_eq!(json!(spec), json!({"baseURL": "a", "baseUrl": "b"}));
}

#[test]
fn a_built_in_constant_fits_the_macro_a_builder_and_a_pattern() {
    use kube_apply::api::admissionregistration::v1::MutatingWebhookApply;
    use kube_apply::api::core::v1::{PodSpecApply, ServiceSpecApply};
    let pod = configuration!(PodSpecApply {
        restart_policy: PodSpecApply::RESTART_POLICY_NEVER
    });
    assert_eq!(json!(pod), json!({"restartPolicy": "Never"}));
    let service = ServiceSpecApply::default()
        .with_type("NodePort")
        .with_ip_family_policy(ServiceSpecApply::IP_FAMILY_POLICY_SINGLE_STACK);
    assert!(matches!(
        service.type_.as_deref(),
        Some(ServiceSpecApply::TYPE_NODE_PORT)
    ));
    assert_eq!(service.ip_family_policy.as_deref(), Some("SingleStack"));
    // Only the spec of 1.33 lists this value.
    assert_eq!(
        MutatingWebhookApply::REINVOCATION_POLICY_IF_NEEDED,
        "IfNeeded"
    );
}

#[test]
fn builders_follow_the_schema() {
    use defaulted_list_key::example_com::v1::*;
    use int_or_string::example_com::v1 as ports;
    let item = || ListenerSpecPortsApply::default().with_port(1);
    let spec = ListenerSpecApply::default()
        .with_ports([item().with_transport("TCP")])
        .with_ports([item().with_note("n")]);
    assert_eq!(json!(spec), json!({"ports": [{"port": 1, "note": "n"}]}));
    assert_eq!(
        json!(
            ports::EitherSpecApply::default()
                .with_bytes(5_000_000_000)
                .with_digits("80")
        ),
        json!({"bytes": 5_000_000_000_i64, "digits": "80"})
    );
}

#[test]
fn an_owned_field_that_the_type_lacks_is_an_error_only_if_the_object_has_it() {
    use cr_schema_field_removed::example_com::v1 as generated;
    let mut object: DynamicObject =
        from_value(read("extraction/cr-schema-field-removed.json")["object"].take()).unwrap();
    assert!(generated::ShrinkApply::extract(&object, "a").is_ok());
    object.data["spec"]["o"]["a"] = 1.into();
    assert_eq!(
        generated::ShrinkApply::extract(&object, "a")
            .unwrap_err()
            .kind(),
        ExtractErrorKind::UnknownField
    );
}

/// One program, for the code of `twins.yaml` with and without `share`.
macro_rules! twins_program {
    ($test:ident, $twins:ident) => {
        #[test]
        fn $test() {
            use $twins::b_example_com::v2::*;
            let port = || PeerSpecServerPortsApply {
                port: Some(1),
                ..Default::default()
            };
            let server = PeerSpecServerApply::default()
                .with_ports([port().with_protocol("TCP")])
                .with_ports([port().with_note("replaced")]);
            let PeerSpecServerApply { ports, .. } = server.clone();
            assert_eq!(json!(ports), json!([{"port": 1, "note": "replaced"}]));

            let written = configuration!(PeerSpecServerApply {
                ports: [{ port: 1, note: "replaced" }],
            });
            assert_eq!(written, server);

            let standby = configuration!(PeerSpecServerApply { mode: PeerSpecServerApply::MODE_STANDBY });
            assert_eq!(json!(standby), json!({"mode": "Standby"}));

            // Here the same default belongs to no key.
            let listed = PeerSpecListedApply::default().with_port(1);
            let spec = PeerSpecApply::default().with_server(server).with_listed([listed]);
            let peer = PeerApply::new("web", "shop").with_spec(spec);
            assert_eq!(from_value::<PeerApply>(json!(peer)).unwrap(), peer);
            let error = from_value::<PeerApply>(json!({"spec": {"server": {"ports": [{"port": ""}]}}}));
            let error = error.unwrap_err().to_string();
            assert!(error.starts_with(".spec.server.ports[0].port: "), "{error}");
        }
    };
}

twins_program!(a_program_works_without_share, twins);
twins_program!(the_same_program_works_with_share, shared_twins);

#[test]
fn one_shared_value_fits_every_field_kind_version_and_group() {
    use shared_twins::{a_example_com, b_example_com};
    let server = b_example_com::v2::PeerSpecServerApply::default().with_host("db");
    let hub = a_example_com::v1::HubSpecApply::default()
        .with_primary(server.clone())
        .with_standbys([server.clone()]);
    let peer = b_example_com::v1::PeerSpecApply::default().with_server(server.clone());
    assert_eq!(hub.primary, peer.server);
    assert_eq!(
        format!("{server:?}"),
        r#"HubSpecPrimaryApply { host: "db" }"#
    );
}

mod on_server {
    use super::*;

    fn install(file: &str) {
        let mut kubectl = testbed::kubectl(Cluster::kubeconfig()).unwrap();
        let output = kubectl
            .args(["apply", "--server-side", "--validate=false", "-f", file])
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }

    /// Applies as soon as the kind is served.
    async fn apply_new_kind<A: ApplyConfiguration>(
        applier: &Applier,
        configuration: &A,
    ) -> A::Object {
        let attempt = async || match applier.apply(configuration).await {
            Err(ApplyError::NotFound { .. }) => None,
            applied => Some(applied.unwrap().object),
        };
        eventually("the kind is served", attempt).await
    }

    struct Shapes {
        cluster: Cluster,
        installed: HashSet<&'static str>,
        checks: Vec<Pin<Box<dyn Future<Output = ()>>>>,
    }

    impl Visitor for Shapes {
        fn visit<A: Extract<Object = DynamicObject>>(&mut self, name: &'static str) {
            let mut instance = read(&format!("shapes/{name}.instance.json"));
            instance["metadata"]["namespace"] = self.cluster.namespace.clone().into();
            let configuration: A = from_value(instance.clone()).unwrap();
            assert_eq!(json!(configuration), instance, "{name}");
            if self.installed.insert(name) {
                install(&data(&format!("shapes/{name}.yaml")));
            }

            let applier = Applier::new(self.cluster.client.clone(), "me").unwrap();
            self.checks.push(Box::pin(async move {
                let live = apply_new_kind(&applier, &configuration).await;
                instance["metadata"]["uid"] = json!(live.metadata.uid);
                if let Some(spec) = instance["spec"].as_object_mut() {
                    // The server records no owner for an empty set or keyed list.
                    spec.retain(|field, _| {
                        !matches!(
                            (name, field.as_str()),
                            ("empty-values", "set" | "keyed")
                                | ("list-keys-and-sets", "pairs" | "paths")
                        )
                    });
                }
                instance
                    .as_object_mut()
                    .unwrap()
                    .retain(|_, value| !value.is_null());
                instance["metadata"]["resourceVersion"] = json!(live.metadata.resource_version);
                assert_eq!(json!(A::extract(&live, "me").unwrap()), instance, "{name}");
                assert_eq!(
                    applier
                        .apply(&configuration)
                        .if_changed(Some(&live))
                        .await
                        .unwrap()
                        .outcome,
                    Outcome::Skipped,
                    "{name}"
                );
            }));
        }
    }

    #[tokio::test]
    async fn each_shape_keeps_its_json_through_the_type_and_through_the_server() {
        let mut shapes = Shapes {
            cluster: Cluster::new().await,
            installed: HashSet::new(),
            checks: Vec::new(),
        };
        for_each_shape(&mut shapes);
        // A new namespace, so that these objects are created too.
        shapes.cluster = Cluster::new().await;
        for_each_shared_shape(&mut shapes);
        assert!(shapes.checks.len() >= 2 * 26);
        for check in shapes.checks {
            check.await;
        }
    }

    #[tokio::test]
    async fn a_kind_with_the_users_own_object_works_like_any_other() {
        use own_example_com::v1::{SampleApply, SampleSpecApply};
        let cluster = Cluster::new().await;
        install(concat!(env!("CARGO_MANIFEST_DIR"), "/own-object.yaml"));
        let [me, other] =
            ["me", "other"].map(|manager| Applier::new(cluster.client.clone(), manager).unwrap());
        let named = SampleApply::new("web", &cluster.namespace);
        apply_new_kind(
            &other,
            &named
                .clone()
                .with_spec(SampleSpecApply::default().with_note("theirs")),
        )
        .await;
        let live: Sample = me
            .apply(&named.with_spec(SampleSpecApply::default().with_size(1)))
            .await
            .unwrap()
            .object;

        let live = me
            .add_finalizer(&live, "example.com/hold")
            .await
            .unwrap()
            .object;
        let live = me
            .modify_status(&live, |mine: &mut SampleApply| {
                mine.status_mut().phase = Some("Up".into())
            })
            .await
            .unwrap()
            .object;
        assert_eq!(
            json!(SampleApply::extract(&live, "me").unwrap().spec),
            json!({"size": 1})
        );
        assert_eq!(
            json!(SampleApply::extract_status(&live, "me").unwrap().status),
            json!({"phase": "Up"})
        );

        // `Sample` has no `tags`.
        let mut with_tags = SampleApply::extract(&live, "me").unwrap();
        with_tags.spec_mut().tags = Some(Some(vec![Some("kept".into())]));
        let live = me.apply(&with_tags).await.unwrap().object;
        let labelled = SampleApply::extract(&live, "me")
            .unwrap()
            .with_labels([("seen", "yes")]);
        me.apply(&labelled).await.unwrap();
        let stored = cluster
            .dynamic_api(&labelled.api_resource())
            .get("web")
            .await
            .unwrap();
        assert_eq!(stored.data["spec"]["tags"], json!(["kept"]));

        let published = eventually("the schema is published", async || {
            cluster
                .request(
                    "GET",
                    "/openapi/v3/apis/own.example.com/v1",
                    "",
                    &Value::Null,
                )
                .await
                .ok()
        })
        .await;
        let generated = Generator::new()
            .input_from("openapi", published.to_string().as_bytes())
            .generate()
            .unwrap();
        for part in [
            "pub fn with_size(mut self, value: i64)",
            "pub self_: Option<Option<String>>",
            "rt::DynamicObject, status",
        ] {
            assert!(
                generated
                    .code()
                    .split_whitespace()
                    .collect::<Vec<_>>()
                    .join(" ")
                    .contains(part),
                "{part}"
            );
        }
    }
}
