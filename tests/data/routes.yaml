# A namespaced kind with the common shapes. depots.yaml has the rare ones.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: routes.routes.example.com}
spec:
  group: routes.example.com
  scope: Namespaced
  names: {kind: Route, plural: routes}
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
                weight: {type: integer, format: int32}
                bytes: {type: integer}
                ratio: {type: number}
                enabled: {type: boolean}
                type: {type: string, enum: [Exact, Prefix]}
                port: {x-kubernetes-int-or-string: true}
                proxyUrl: {type: string}
                proxyURL: {type: string}
                note: {type: string, nullable: true}
                fallbacks: {type: array, nullable: true, items: {type: string, nullable: true}}
                anything: {x-kubernetes-preserve-unknown-fields: true}
                headers: {type: object, additionalProperties: {type: string}}
                selector: {type: object, x-kubernetes-map-type: atomic, additionalProperties: {type: string}}
                hosts: {type: array, x-kubernetes-list-type: set, items: {type: string}}
                grid: {type: array, items: {type: array, items: {type: integer}}}
                backends:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name, protocol]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                      protocol: {type: string, default: TCP}
                      share: {type: integer}
                plugin:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    name: {type: string}
                template:
                  type: object
                  x-kubernetes-embedded-resource: true
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    labels: {type: string}
            status:
              type: object
              properties:
                phase: {type: string}
