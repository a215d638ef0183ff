#pragma once

#include <string>

#include "plugins/aws/api/cluster_tags.h"
#include "plugins/aws/config/config.h"
#include "plugins/aws/query/query_client.h"

namespace hawser::aws {

// The cluster's place in an AWS account, and the clients that reach it. A call keeps one from start
// to end; a reload of the config makes another, with the same region, VPC and tags. Immutable.
struct Cluster {
  Config config;
  std::string region;
  std::string vpc_id;
  // For a load balancer when discovery finds no subnet. May be empty.
  std::string fallback_subnet_id;
  ClusterTags tags;
  QueryClient ec2;
  QueryClient elb;
  QueryClient elbv2;
};

}  // namespace hawser::aws
