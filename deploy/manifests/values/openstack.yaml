# cloud.conf holds the credentials, so it is a Secret: the one that cloud-provider-openstack uses.
providers:
  openstack:
    configSecret: {name: cloud-config, key: cloud.conf}
