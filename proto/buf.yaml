version: v2
lint:
  use: [STANDARD]
  # The service's name is public, and has no "Service" suffix: here that word means a Kubernetes Service.
  except: [SERVICE_SUFFIX]
breaking:
  use: [FILE]
