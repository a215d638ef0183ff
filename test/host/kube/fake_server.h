#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "gtest/gtest.h"

#include "hawser/base/task.h"
#include "hawser/http/client.h"
#include "host/kube/client/connection.h"
#include "host/kube/client/rest_client.h"
#include "test/support/fake_executor.h"
#include "test/support/scoped.h"

namespace hawser::kube {

// Keeps each request for the test to answer.
class FakeHttp final : public http::Client {
 public:
  struct Sent {
    http::Request request;
    Callback done;
    bool cancelled = false;
    int resumptions = 0;

    [[nodiscard]] std::string line() const { return request.method + " " + request.url; }
    [[nodiscard]] std::string header(const char* name) const {
      return std::string(http::FindHeader(request.headers, name).value_or("none"));
    }
  };

  explicit FakeHttp(std::deque<Sent>& sent) : sent_(sent) {}

  std::unique_ptr<http::Call> Start(http::Request request, Callback done) override {
    sent_.push_back({std::move(request), std::move(done)});
    return std::make_unique<FakeCall>(sent_.back());
  }
  void CloseConnections() override { ++closings; }
  void SetTls(http::TlsOptions options) override { tls = std::move(options); }

  int closings = 0;
  std::optional<http::TlsOptions> tls;

 private:
  class FakeCall final : public http::Call {
   public:
    explicit FakeCall(Sent& sent) : sent_(sent) {}
    FakeCall(const FakeCall&) = delete;
    FakeCall& operator=(const FakeCall&) = delete;
    ~FakeCall() override { sent_.cancelled = std::exchange(sent_.done, nullptr) != nullptr; }
    void Resume() override { ++sent_.resumptions; }

   private:
    Sent& sent_;
  };

  std::deque<Sent>& sent_;
};

// A RestClient on a fake clock. Unless told otherwise, the helpers act on the latest request.
class FakeServerTest : public testing::Test {
 protected:
  FakeServerTest() { Connect({}); }

  void Connect(Config config, const RestClient::Options& options = {.name = "test"}) {
    config.server = "https://api.test";
    auto fake = std::make_unique<FakeHttp>(sent_);
    http_ = fake.get();
    client_.reset();
    connection_ = std::make_unique<Connection>(config, executor_, std::move(fake));
    client_ = std::make_unique<RestClient>(*connection_, options);
  }

  void End(absl::StatusOr<http::Response> outcome, FakeHttp::Sent* sent = nullptr) {
    std::exchange((sent != nullptr ? *sent : sent_.back()).done, nullptr)(std::move(outcome));
    executor_.RunUntilIdle();
  }
  void Reply(int status, std::string body = "{}", http::Headers headers = {}) {
    End(http::Response{status, std::move(headers), std::move(body)});
  }
  void Stream(const std::string& bytes, const char* content_type = kProtobuf) {
    sent_.back().request.on_data({200, {{"Content-Type", content_type}}}, bytes);
    executor_.RunUntilIdle();
  }

  // Where the value will be, once there is one.
  template <typename T>
  std::shared_ptr<std::optional<T>> Capture(Future<T> future) {
    auto slot = std::make_shared<std::optional<T>>();
    std::move(future).Then([slot](T value) { slot->emplace(std::move(value)); });
    executor_.RunUntilIdle();
    return slot;
  }

  static std::string NotFoundBody(const std::string& resource, const std::string& name) {
    return R"({"kind":"Status","reason":"NotFound","details":{"kind":")" + resource +
           R"(","name":")" + name + R"("}})";
  }

  ScopedLog log_;
  FakeExecutor executor_;
  std::deque<FakeHttp::Sent> sent_;
  FakeHttp* http_ = nullptr;
  std::unique_ptr<Connection> connection_;
  std::unique_ptr<RestClient> client_;
};

}  // namespace hawser::kube
