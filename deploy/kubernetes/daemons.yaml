# Two identical daemons. Each reads everything, and has a state of its own.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: detector-monitor
spec:
  serviceName: detector-monitor-pods
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: detector-monitor}
  template:
    metadata:
      labels: {app.kubernetes.io/name: detector-monitor}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: detector-monitor}
      containers:
        - name: monitor
          image: detector-monitor:0.5.0
          args: [run, /etc/detector-monitor/monitor.yaml, --log-format=json]
          env:
            - name: MONITOR_TOKEN
              valueFrom:
                secretKeyRef: {name: detector-monitor, key: token}
          ports:
            - {name: http, containerPort: 19731}
          startupProbe:
            httpGet: {path: /-/healthy, port: http}
            periodSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /-/healthy, port: http}
            periodSeconds: 30
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /-/ready, port: http}
            timeoutSeconds: 10
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/detector-monitor, readOnly: true}
            - {name: state, mountPath: /var/lib/detector-monitor}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: settings
          configMap: {name: detector-monitor}
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
# For Prometheus, which must scrape each daemon, ready or not.
apiVersion: v1
kind: Service
metadata:
  name: detector-monitor-pods
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: detector-monitor}
  ports:
    - {name: http, port: 19731, targetPort: http}
---
# For people. A post to it would reach only one of the daemons.
apiVersion: v1
kind: Service
metadata:
  name: detector-monitor
spec:
  selector: {app.kubernetes.io/name: detector-monitor}
  ports:
    - {name: http, port: 19731, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: detector-monitor
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: detector-monitor}
