# Weft's own annotations make a gang of any pods, with no other operator.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: solver
spec:
  replicas: 4
  selector:
    matchLabels: {app: solver}
  template:
    metadata:
      labels: {app: solver}
      annotations:
        weft.sh/gang: solver
        weft.sh/gang-size: "4"
    spec:
      containers:
        - name: solver
          image: example.com/solver:1.0
          resources:
            requests: {cpu: "60", memory: 100Gi}
            limits:
              vpc.amazonaws.com/efa: 1
