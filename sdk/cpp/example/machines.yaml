machines:
  node-1: {address: 10.0.0.1, zone: row-a}
  node-2: {address: 10.0.0.2, zone: row-b}
