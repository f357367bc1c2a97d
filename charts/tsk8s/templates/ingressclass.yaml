{{- if ne (toString (.Values.ingressClass).enabled) "false" -}}
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: {{ (include "tsk8s.config" . | fromJson).all.OPERATOR_INGRESS_CLASS_NAME | toJson }}
spec:
  controller: tailscale.com/ts-ingress
{{- end }}
