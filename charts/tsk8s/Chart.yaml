apiVersion: v2
name: tsk8s
description: Connects Kubernetes to Tailscale, and says what it will do first
type: application
version: 0.3.0
appVersion: 0.3.0
keywords: [tailscale, operator, gitops]
