//! The bounds of the request log.

use kube::Client;
use kube_apply::testing::FakeCluster;

/// The server refuses it at once, and it is logged like any other.
async fn send(client: &Client, method: &str, body: Vec<u8>) {
    let request = http::Request::builder().method(method).uri("/nowhere");
    let request = request.body(body.into()).unwrap();
    client.send(request).await.unwrap();
}

#[tokio::test]
async fn a_full_log_changes_with_each_write_and_with_no_read() {
    let cluster = FakeCluster::new();
    let client = cluster.client();
    for _ in 0..10_001 {
        send(&client, "POST", Vec::new()).await;
    }
    let full = cluster.writes();
    assert_eq!([full.len(), cluster.requests().len()], [10_000; 2]);

    send(&client, "GET", Vec::new()).await;
    assert_eq!(cluster.requests().last().unwrap().method(), "GET");
    assert!(cluster.writes() == full);

    send(&client, "POST", Vec::new()).await;
    assert_eq!(cluster.writes().len(), 10_000);
    assert!(cluster.writes() != full);
}

#[tokio::test]
async fn large_bodies_fill_the_log_sooner_and_the_latest_is_always_kept() {
    let cluster = FakeCluster::new();
    let client = cluster.client();
    for _ in 0..40 {
        send(&client, "POST", vec![0; 1 << 20]).await;
    }
    assert_eq!([cluster.writes().len(), cluster.requests().len()], [32; 2]);

    send(&client, "POST", vec![0; 33 << 20]).await;
    let only = cluster.writes();
    assert_eq!(only.len(), 1);
    send(&client, "POST", vec![0; 33 << 20]).await;
    assert_ne!(cluster.writes(), only);
}
