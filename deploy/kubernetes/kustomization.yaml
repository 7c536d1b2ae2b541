apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [daemons.yaml]
# The name gets a hash of the content, so a change of settings restarts the daemons, one at a time.
configMapGenerator:
  - name: detector-monitor
    files: [monitor.yaml]
# Name your own registry in `newName`.
images:
  - name: detector-monitor
    newName: detector-monitor
