#pragma once

#include <string>

namespace hawser {

// In PEM. It is signed by its own key, and so is its own authority.
struct TestCertificate {
  std::string certificate;
  std::string key;
};

// `alt_names` is such as "IP:127.0.0.1,DNS:api.test".
TestCertificate MakeCertificate(const std::string& common_name,
                                const std::string& alt_names = "IP:127.0.0.1");

}  // namespace hawser
