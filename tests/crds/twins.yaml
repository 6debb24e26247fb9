# One shape in several fields, kinds, versions and groups.
apiVersion: v1
kind: List
items:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: hubs.a.example.com}
  spec:
    group: a.example.com
    scope: Cluster
    names: {kind: Hub, plural: hubs}
    versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                primary: &server
                  type: object
                  properties:
                    host: {type: string}
                    mode: {type: string, enum: [Active, Standby]}
                    ports:
                      type: array
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys: [port, protocol]
                      items: &port
                        type: object
                        required: [port]
                        properties:
                          note: {type: string}
                          port: {type: integer}
                          protocol: {type: string, default: TCP}
                standbys: {type: array, items: *server}
                listed: {type: array, items: *port}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: peers.b.example.com}
  spec:
    group: b.example.com
    scope: Namespaced
    names: {kind: Peer, plural: peers}
    versions:
    - name: v1
      served: true
      storage: true
      schema: &peer
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                server: *server
                listed: {type: array, items: *port}
    - {name: v2, served: true, storage: false, schema: *peer}
