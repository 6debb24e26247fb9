# The shapes that routes.yaml lacks, in a cluster-scoped kind and in an OpenAPI document.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: depots.shapes.example.com}
spec:
  group: shapes.example.com
  scope: Cluster
  names: {kind: Depot, plural: depots}
  versions:
    - name: v1alpha1
      served: true
      storage: false
      schema:
        openAPIV3Schema: {type: object}
    - name: v1
      served: true
      storage: true
      subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              description: A description, with `code`.
              properties:
                size: {type: integer, nullable: true}
                nothing: {type: object}
                unknown: {x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: string}}}
                blob: {type: object, x-kubernetes-map-type: atomic, x-kubernetes-preserve-unknown-fields: true}
                pin: {type: object, x-kubernetes-map-type: atomic, properties: {node: {type: string}}}
                spare: {type: object, nullable: true, properties: {count: {type: integer}}}
                limits: {type: object, nullable: true, additionalProperties: {type: number, nullable: true}}
                zones: {type: array, nullable: true, x-kubernetes-list-type: set, items: {type: integer}}
                loose: {type: array, x-kubernetes-preserve-unknown-fields: true}
                bays:
                  type: array
                  nullable: true
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [floor]
                  items:
                    type: object
                    x-kubernetes-map-type: atomic
                    properties:
                      floor: {type: integer, default: 1}
                      open: {type: boolean}
                racks:
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      slots: {type: object, additionalProperties: {type: array, x-kubernetes-list-type: set, items: {type: string}}}
                mixed:
                  type: object
                  properties:
                    2fa: {type: boolean}
                  additionalProperties: {type: object, properties: {weight: {type: integer}}}
            status:
              type: object
              properties:
                size: {type: integer}
---
openapi: 3.0.0
paths:
  /apis/published.example.com/v1/namespaces/{namespace}/trees/{name}:
    patch:
      x-kubernetes-group-version-kind: {group: published.example.com, version: v1, kind: Tree}
      requestBody: {content: {application/apply-patch+yaml: {}}}
      responses: {}
components:
  schemas:
    com.example.published.v1.Tree:
      type: object
      x-kubernetes-group-version-kind: [{group: published.example.com, version: v1, kind: Tree}]
      properties:
        root: {$ref: "#/components/schemas/com.example.published.v1.Branch"}
    com.example.published.v1.Branch:
      type: object
      properties:
        left: {$ref: "#/components/schemas/com.example.published.v1.Branch"}
        metadata: {$ref: "#/components/schemas/io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"}
        about: {$ref: "#/components/schemas/io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"}
