# For hawser-conformance, with machines.json.
instances:
  - {name: node-1, providerID: "shed://m-1", zone: lab-a, addresses: [{type: InternalIP, address: 10.0.0.1}]}
  - {name: node-2, providerID: "shed://m-2", zone: lab-b}
  - {name: node-3, providerID: "shed://m-3", state: stopped}
absentProviderID: "shed://m-9#####"
loadBalancer: {port: 8080}
routes: {cidrs: [10.244.1.0/24, 10.244.2.0/24, "fd00:244:0:1::/64"]}
