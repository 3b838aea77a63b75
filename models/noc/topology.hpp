// The links of one NoC and the routes over them.
#pragma once

#include <cstdint>

#include "models/interface/outcome.hpp"

namespace tilesim {

// A straight part of a route.
struct Leg {
  Port port;
  int hops;
};

// A route has two legs. NoC 0 goes along x and then y, NoC 1 along y and then x. On the torus NoC 0 goes only towards
// rising coordinates and NoC 1 only towards falling ones; on the mesh each goes the short way.
class Topology {
 public:
  Topology(Coord routers, bool torus, int noc) : routers_(routers), torus_(torus), noc_(noc) {}

  int router_count() const { return routers_.x * routers_.y; }
  int index_of(Coord router) const { return router.y * routers_.x + router.x; }
  Coord router_at(int index) const { return {index % routers_.x, index / routers_.x}; }

  Leg along_x(int from, int to) const { return leg(to - from, routers_.x, Port::East, Port::West); }
  Leg along_y(int from, int to) const { return leg(to - from, routers_.y, Port::South, Port::North); }
  Leg first_leg(Coord from, Coord to) const { return noc_ == 0 ? along_x(from.x, to.x) : along_y(from.y, to.y); }
  Leg second_leg(Coord from, Coord to) const { return noc_ == 0 ? along_y(from.y, to.y) : along_x(from.x, to.x); }
  int hops(Coord from, Coord to) const { return along_x(from.x, to.x).hops + along_y(from.y, to.y).hops; }

  Coord neighbour(Coord router, Port port) const {
    const int dx = (port == Port::East) - (port == Port::West), dy = (port == Port::South) - (port == Port::North);
    return {(router.x + dx + routers_.x) % routers_.x, (router.y + dy + routers_.y) % routers_.y};
  }

 private:
  Leg leg(int distance, int ring, Port rising, Port falling) const {
    if (torus_ ? noc_ == 1 : distance < 0) return {falling, distance > 0 ? ring - distance : -distance};
    return {rising, distance < 0 ? ring + distance : distance};
  }

  Coord routers_;
  bool torus_;
  int noc_;
};

}  // namespace tilesim
