instances:
  - {name: node-1, providerID: "lab://m-1", zone: lab-a}
  - {name: node-2, providerID: "lab://m-2", zone: lab-b}
  - {name: node-3, providerID: "lab://m-3", state: stopped}
absentProviderID: "lab://m-9######"
malformedProviderID: "lab://nonsense"
loadBalancer:
  annotations: {lab.example.com/algorithm: least-connections}
  invalidAnnotations: {lab.example.com/algorithm: nonsense}
routes:
  cidrs: [10.244.1.0/24, 10.244.2.0/24, "fd00:10:244:1::/64"]
