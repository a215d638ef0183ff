// The cases, one group to a file.
#pragma once

#include "sdk/conformance/case.h"

namespace hawser::conformance {

Cases BalancerCases();
Cases BalancerDeleteCases();
Cases BalancerUpdateCases();
Cases DescribeCases();
Cases DryRunCases();
Cases FencingCases();
Cases InputCases();
Cases InstanceCases();
Cases LeakCases();
Cases MetricsCases();
Cases OutageCases();
Cases RaceCases();
Cases RestartCases();
Cases ResultCases();
Cases RouteCases();
Cases TransportCases();
Cases VolumeCases();

}  // namespace hawser::conformance
