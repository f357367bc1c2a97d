apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: filters, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: net, sectionName: http}]
  hostnames: ["*.shop.example.com"]
  rules:
    - matches:
        - path: {type: PathPrefix, value: /api}
          method: GET
          headers: [{name: X-Version, value: "2|3", type: RegularExpression}]
          queryParams: [{name: debug, value: "1"}]
      filters:
        - {type: URLRewrite, urlRewrite: {hostname: inner, path: {type: ReplacePrefixMatch, replacePrefixMatch: /v2}}}
        - {type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: X-A, value: b}], remove: [X-B]}}
        - {type: RequestMirror, requestMirror: {backendRef: {name: backend, port: 80}, percent: 10}}
        - {type: CORS, cors: {allowOrigins: ["https://*.example.com"], allowMethods: [GET], maxAge: 60}}
      backendRefs:
        - name: backend
          port: 80
          weight: 3
          filters: [{type: ResponseHeaderModifier, responseHeaderModifier: {add: [{name: X-C, value: d}]}}]
      timeouts: {request: 1m30s, backendRequest: 500ms}
      retry: {attempts: 2, codes: [503], backoff: 100ms}
    - matches: [{path: {type: Exact, value: /old}}]
      filters: [{type: RequestRedirect, requestRedirect: {scheme: https, statusCode: 301}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: orders, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: net}]
  hostnames: [orders.example.com]
  rules:
    - matches: [{method: {service: shop.Orders, method: Get}}, {method: {method: Ping}}]
      backendRefs: [{name: backend, port: 80}]
