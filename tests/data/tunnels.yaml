# A kind that shows its readiness in a printer column.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: tunnels.tunnels.example.com}
spec:
  group: tunnels.example.com
  scope: Namespaced
  names: {kind: Tunnel, plural: tunnels}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Phase, type: string, jsonPath: .status.phase}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status:
              type: object
              default: {}
              properties:
                phase: {type: string}
