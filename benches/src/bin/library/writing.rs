//! Building and serializing a configuration.

use std::hint::black_box;

use benches::applied_by_owner;
use benches::table::within;
use benches::timing::{compare, task};
use k8s_openapi::api::apps::v1::Deployment;
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::prelude::*;
use serde_json::{Value, json};

pub fn run() {
    building();
    serializing();
}

fn building() {
    assert_eq!(typed(), applied_by_owner());
    assert_eq!(untyped(), json!(applied_by_owner()));
    let [ours, theirs] = compare([task(typed), task(untyped)]);
    within("`configuration!`, against `json!`", ours, theirs, Some(1.0));
}

fn serializing() {
    let configuration = applied_by_owner();
    let full: Deployment = serde_json::from_value(json!(configuration)).unwrap();
    assert_eq!(json!(full), json!(configuration));
    let [ours, theirs] = compare([
        task(|| serde_json::to_vec(black_box(&configuration))),
        task(|| serde_json::to_vec(black_box(&full))),
    ]);
    within("serialize, against k8s-openapi", ours, theirs, Some(1.5));
}

fn typed() -> DeploymentApply {
    configuration!(DeploymentApply {
        metadata: {
            name: "deployment",
            labels: { "app.kubernetes.io/instance": "deployment", "app.kubernetes.io/name": "web" },
        },
        spec: {
            replicas: 3,
            selector: {
                match_labels: { "app.kubernetes.io/instance": "deployment", "app.kubernetes.io/name": "web" },
            },
            template: {
                metadata: {
                    annotations: { "prometheus.io/scrape": "true" },
                    labels: { "app.kubernetes.io/instance": "deployment", "app.kubernetes.io/name": "web" },
                },
                spec: {
                    containers: [
                        {
                            name: "web",
                            args: ["--port=8080", "--verbose"],
                            env: [
                                { name: "APP_SETTING_0", value: "value-0" },
                                { name: "APP_SETTING_1", value: "value-1" },
                                { name: "APP_SETTING_2", value: "value-2" },
                                { name: "APP_SETTING_3", value: "value-3" },
                                { name: "APP_SETTING_4", value: "value-4" },
                                { name: "APP_SETTING_5", value: "value-5" },
                                { name: "APP_SETTING_6", value: "value-6" },
                                { name: "APP_SETTING_7", value: "value-7" },
                                { name: "APP_SETTING_8", value: "value-8" },
                                { name: "APP_SETTING_9", value: "value-9" },
                                { name: "APP_SETTING_10", value: "value-10" },
                                { name: "APP_SETTING_11", value: "value-11" },
                                { name: "APP_SETTING_12", value: "value-12" },
                                { name: "APP_SETTING_13", value: "value-13" },
                                {
                                    name: "POD_NAME",
                                    value_from: { field_ref: { api_version: "v1", field_path: "metadata.name" } },
                                },
                                {
                                    name: "DB_PASSWORD",
                                    value_from: { secret_key_ref: { name: "db", key: "password" } },
                                },
                            ],
                            image: "example.com/web:1.2.3",
                            liveness_probe: {
                                http_get: { path: "/healthz", port: "http" },
                                initial_delay_seconds: 5,
                                period_seconds: 10,
                            },
                            ports: [{ name: "http", container_port: 8080 }],
                            readiness_probe: {
                                http_get: { path: "/readyz", port: "http" },
                                initial_delay_seconds: 5,
                                period_seconds: 10,
                            },
                            resources: {
                                limits: { "cpu": "500m", "memory": "512Mi" },
                                requests: { "cpu": "100m", "memory": "128Mi" },
                            },
                            volume_mounts: [
                                { name: "config", mount_path: "/etc/web", read_only: true },
                                { name: "tmp", mount_path: "/tmp" },
                            ],
                        },
                        {
                            name: "proxy",
                            env: [
                                { name: "PROXY_0", value: "0" },
                                { name: "PROXY_1", value: "1" },
                                { name: "PROXY_2", value: "2" },
                                { name: "PROXY_3", value: "3" },
                            ],
                            image: "example.com/proxy:2",
                            ports: [{ name: "metrics", container_port: 9090 }],
                            readiness_probe: { tcp_socket: { port: 9090 } },
                            resources: {
                                limits: { "cpu": "500m", "memory": "512Mi" },
                                requests: { "cpu": "100m", "memory": "128Mi" },
                            },
                            volume_mounts: [{ name: "tls", mount_path: "/tls" }],
                        },
                    ],
                    security_context: { fs_group: 1000, run_as_non_root: true },
                    volumes: [
                        { name: "config", config_map: { name: "web" } },
                        { name: "tmp", empty_dir: {} },
                        { name: "tls", secret: { secret_name: "tls" } },
                    ],
                },
            },
        },
    })
}

fn untyped() -> Value {
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {
            "name": "deployment",
            "labels": { "app.kubernetes.io/instance": "deployment", "app.kubernetes.io/name": "web" },
        },
        "spec": {
            "replicas": 3,
            "selector": {
                "matchLabels": { "app.kubernetes.io/instance": "deployment", "app.kubernetes.io/name": "web" },
            },
            "template": {
                "metadata": {
                    "annotations": { "prometheus.io/scrape": "true" },
                    "labels": { "app.kubernetes.io/instance": "deployment", "app.kubernetes.io/name": "web" },
                },
                "spec": {
                    "containers": [
                        {
                            "name": "web",
                            "args": ["--port=8080", "--verbose"],
                            "env": [
                                { "name": "APP_SETTING_0", "value": "value-0" },
                                { "name": "APP_SETTING_1", "value": "value-1" },
                                { "name": "APP_SETTING_2", "value": "value-2" },
                                { "name": "APP_SETTING_3", "value": "value-3" },
                                { "name": "APP_SETTING_4", "value": "value-4" },
                                { "name": "APP_SETTING_5", "value": "value-5" },
                                { "name": "APP_SETTING_6", "value": "value-6" },
                                { "name": "APP_SETTING_7", "value": "value-7" },
                                { "name": "APP_SETTING_8", "value": "value-8" },
                                { "name": "APP_SETTING_9", "value": "value-9" },
                                { "name": "APP_SETTING_10", "value": "value-10" },
                                { "name": "APP_SETTING_11", "value": "value-11" },
                                { "name": "APP_SETTING_12", "value": "value-12" },
                                { "name": "APP_SETTING_13", "value": "value-13" },
                                {
                                    "name": "POD_NAME",
                                    "valueFrom": { "fieldRef": { "apiVersion": "v1", "fieldPath": "metadata.name" } },
                                },
                                {
                                    "name": "DB_PASSWORD",
                                    "valueFrom": { "secretKeyRef": { "name": "db", "key": "password" } },
                                },
                            ],
                            "image": "example.com/web:1.2.3",
                            "livenessProbe": {
                                "httpGet": { "path": "/healthz", "port": "http" },
                                "initialDelaySeconds": 5,
                                "periodSeconds": 10,
                            },
                            "ports": [{ "name": "http", "containerPort": 8080 }],
                            "readinessProbe": {
                                "httpGet": { "path": "/readyz", "port": "http" },
                                "initialDelaySeconds": 5,
                                "periodSeconds": 10,
                            },
                            "resources": {
                                "limits": { "cpu": "500m", "memory": "512Mi" },
                                "requests": { "cpu": "100m", "memory": "128Mi" },
                            },
                            "volumeMounts": [
                                { "name": "config", "mountPath": "/etc/web", "readOnly": true },
                                { "name": "tmp", "mountPath": "/tmp" },
                            ],
                        },
                        {
                            "name": "proxy",
                            "env": [
                                { "name": "PROXY_0", "value": "0" },
                                { "name": "PROXY_1", "value": "1" },
                                { "name": "PROXY_2", "value": "2" },
                                { "name": "PROXY_3", "value": "3" },
                            ],
                            "image": "example.com/proxy:2",
                            "ports": [{ "name": "metrics", "containerPort": 9090 }],
                            "readinessProbe": { "tcpSocket": { "port": 9090 } },
                            "resources": {
                                "limits": { "cpu": "500m", "memory": "512Mi" },
                                "requests": { "cpu": "100m", "memory": "128Mi" },
                            },
                            "volumeMounts": [{ "name": "tls", "mountPath": "/tls" }],
                        },
                    ],
                    "securityContext": { "fsGroup": 1000, "runAsNonRoot": true },
                    "volumes": [
                        { "name": "config", "configMap": { "name": "web" } },
                        { "name": "tmp", "emptyDir": {} },
                        { "name": "tls", "secret": { "secretName": "tls" } },
                    ],
                },
            },
        },
    })
}
