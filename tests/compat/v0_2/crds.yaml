# Two kinds with shapes in common, and one that `--only` leaves out.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gates.shared.example.com}
spec:
  group: shared.example.com
  scope: Namespaced
  names: {kind: Gate, plural: gates}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                front: &tls
                  type: object
                  properties:
                    secret: {type: string}
                    hosts: {type: array, x-kubernetes-list-type: set, items: {type: string}}
                back: *tls
                resources:
                  type: object
                  properties:
                    limits: {type: object, additionalProperties: {x-kubernetes-int-or-string: true}}
            status:
              type: object
              properties:
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      lastTransitionTime: {type: string, format: date-time}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: doors.other.example.com}
spec:
  group: other.example.com
  scope: Cluster
  names: {kind: Door, plural: doors}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            tls:
              type: object
              properties:
                secret: {type: string}
                hosts: {type: array, x-kubernetes-list-type: set, items: {type: string}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: walls.other.example.com}
spec:
  group: other.example.com
  scope: Cluster
  names: {kind: Wall, plural: walls}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
