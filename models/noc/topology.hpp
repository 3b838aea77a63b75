// The links of one NoC and the routes over them.
#pragma once

#include <array>

#include "models/interface/outcome.hpp"

namespace tilesim {

// A straight part of a route.
struct Leg {
  Coord from;
  Port port;
  int hops;
};

// The links of one direction in a row or column, numbered in the order of travel. The last is the date line.
// The ways into and out of the network are rings of one link.
struct Ring {
  int first_link;
  int links;
  int position;  // of the link that was asked for
};

// A route has two legs. NoC 0 goes along x and then y, NoC 1 along y and then x. On the torus NoC 0 goes only towards
// rising coordinates and NoC 1 only towards falling ones; on the mesh each goes the short way.
class Topology {
 public:
  Topology(Coord routers, bool torus, int noc) : routers_(routers), torus_(torus), noc_(noc) {}

  int router_count() const { return routers_.x * routers_.y; }
  int link_count() const { return router_count() * static_cast<int>(kCountOf<Port>); }
  int index_of(Coord router) const { return router.y * routers_.x + router.x; }
  Coord router_at(int index) const { return {index % routers_.x, index / routers_.x}; }

  std::array<Leg, 2> route(Coord from, Coord to) const {
    if (noc_ == 0) return {along_x(from, to), along_y({to.x, from.y}, to)};
    return {along_y(from, to), along_x({from.x, to.y}, to)};
  }
  int hops(Coord from, Coord to) const { return along_x(from, to).hops + along_y(from, to).hops; }

  Ring ring_of(Coord router, Port port) const {
    const int first = static_cast<int>(port) * router_count();
    const auto [width, height] = routers_;
    if (port >= Port::Inject) return {first + index_of(router), 1, 0};
    if (port <= Port::West)
      return {first + router.y * width, width, port == Port::East ? router.x : width - 1 - router.x};
    return {first + router.x * height, height, port == Port::South ? router.y : height - 1 - router.y};
  }
  // The link that leaves the router by the port, or one further on in the same direction.
  int link_of(Coord router, Port port, int further = 0) const {
    const Ring ring = ring_of(router, port);
    return ring.first_link + (ring.position + further) % ring.links;
  }

 private:
  Leg along_x(Coord from, Coord to) const { return leg(from, to.x - from.x, routers_.x, Port::East, Port::West); }
  Leg along_y(Coord from, Coord to) const { return leg(from, to.y - from.y, routers_.y, Port::South, Port::North); }
  Leg leg(Coord from, int distance, int ring, Port rising, Port falling) const {
    const bool falls = torus_ ? noc_ == 1 : distance < 0;
    const int ahead = falls ? -distance : distance;
    return {from, falls ? falling : rising, ahead < 0 ? ring + ahead : ahead};
  }

  Coord routers_;
  bool torus_;
  int noc_;
};

}  // namespace tilesim
