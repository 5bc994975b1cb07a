apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
  annotations:
    edgedag/operator: {operator}{annotation}
spec:
  replicas: {replicas}
  template:
    spec:{containers}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: kubernetes.io/hostname
                    operator: In
                    values: {hosts}
