# A kind whose full object is a type of the user's, with names that meet Rust's own.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: samples.own.example.com}
spec:
  group: own.example.com
  scope: Namespaced
  names: {kind: Sample, plural: samples}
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
              size: {type: integer}
              note: {type: string}
              self: {type: string, nullable: true}
              tags: {type: array, nullable: true, items: {type: string, nullable: true}}
              limits: {type: object, nullable: true, additionalProperties: {type: number}}
          status:
            type: object
            properties:
              phase: {type: string}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: options.9.std}
spec:
  group: 9.std
  scope: Cluster
  names: {kind: Option, plural: options}
  versions:
  - name: type
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-preserve-unknown-fields: true
        properties:
          extra: {type: string}
          Box: {type: object, properties: {fn: {type: boolean}, crate: {type: string}, value: {type: integer}}}
          withItems: {type: array, items: {type: array, items: {type: object, properties: {"": {type: string}}}}}
          itemsMut: {type: string}
