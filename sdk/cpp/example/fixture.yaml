instances:
  - {name: node-1, providerID: "example://node-1", zone: row-a}
  - {name: node-2, providerID: "example://node-2", zone: row-b}
absentProviderID: "example://gone-######"
