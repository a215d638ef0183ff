instances:
  - {name: node-1, providerID: "rack://node-1", zone: row-a}
  - {name: node-2, providerID: "rack://node-2", zone: row-b}
absentProviderID: "rack://gone-######"
